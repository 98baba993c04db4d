import { createStorageKey, type Message, type Storage, type StorageKey } from '../graph/kit.js';
import { checkCount } from '../library/shapes.js';

/** Prompts and answers that agent nodes share. It is the storage key `session.<name>`, so `keep` can name it. */
export interface AgentSession extends StorageKey<readonly Message[]> {
  readonly window: number;
}

const DEFAULT_WINDOW = 8;

/** A named session that holds its last `window` messages, 8 by default, and one more where an answer needs its prompt. */
export function agentSession(name: string, { window = DEFAULT_WINDOW }: { window?: number } = {}): AgentSession {
  checkCount(`The window of session "${name}"`, window, 0);
  return { ...createStorageKey<readonly Message[]>(`session.${name}`), window };
}

function inWindow(messages: readonly Message[], window: number): readonly Message[] {
  if (window === 0) return [];
  let start = Math.max(0, messages.length - window);
  while (start > 0 && messages[start]?.role !== 'user') start--;
  return messages.slice(start);
}

export function recall(session: AgentSession, storage: Storage): readonly Message[] {
  return inWindow(storage.get(session) ?? [], session.window);
}

export function remember(session: AgentSession, storage: Storage, exchange: readonly Message[]): void {
  storage.set(session, inWindow([...(storage.get(session) ?? []), ...exchange], session.window));
}
