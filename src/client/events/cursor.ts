// A watcher's place in a run. Clients keep cursors, so this is stored format.
import { AgentError } from '../../core/failure.js';
import { preview } from '../../core/text.js';

/** How much of a model call's text was delivered. The hash tells whether the recorded reply starts with it. */
export type TextProgress = [stream: string, length: number, hash: number];

/** The place in one workflow. */
export interface Position {
  /** The Temporal run. */
  run: string;
  /** History events before this one are done with. */
  event: number;
  /** So many of that event's own run events are too. */
  part?: number;
  /** The first and last `seq` of journal entries that were delivered before they reached the history. */
  ahead?: [first: number, last: number];
  /** The watcher has not seen the history from before a migration, so it gets what the run notes once more. */
  earlier?: true;
  /** By the id of the event that scheduled the call. */
  text?: Record<number, TextProgress>;
  /** By the id of the event that initiated the sub-agent. */
  children?: Record<number, Position>;
}

export function encodeCursor(position: Position): string {
  return Buffer.from(JSON.stringify(position)).toString('base64url');
}

const isCount = (value: unknown): boolean => Number.isInteger(value) && (value as number) >= 0;

function isProgress(value: unknown): boolean {
  return Array.isArray(value) && typeof value[0] === 'string' && isCount(value[1]) && isCount(value[2]);
}

function isPosition(value: unknown): value is Position {
  const { run, event, part = 0, ahead = [0, 0], text = {}, children = {} } = value as Partial<Position>;
  return (
    typeof run === 'string' &&
    /^[\da-f]{8}(-[\da-f]{4}){3}-[\da-f]{12}$/.test(run) &&
    [event, part, ahead[0], ahead[1]].every(isCount) &&
    Object.values(text).every(isProgress) &&
    Object.values(children).every(isPosition)
  );
}

export function decodeCursor(cursor: string): Position {
  try {
    const position: unknown = JSON.parse(Buffer.from(cursor, 'base64url').toString());
    if (isPosition(position)) return position;
  } catch {
    // Refused below.
  }
  throw new AgentError('InvalidInput', `${preview(cursor)} is not a cursor. Take one from an event, or from send().`);
}
