// Chat templates refuse some orders of turns that the hosted models take.
import { assistant, user, type AssistantMessage } from '../prompt/messages.js';
import type { AdapterMessage } from './adapter.js';

/** Stands between a tool's results and the user's next words. */
const ACKNOWLEDGEMENT = 'Noted.';

const joined = (first: string, second: string): string => [first, second].filter(Boolean).join('\n\n');

/** The first has no calls, or their results would stand between the two. */
function bothReplies(first: AssistantMessage, second: AssistantMessage): AssistantMessage {
  return { ...second, text: joined(first.text, second.text) };
}

/**
 * Makes one turn of the model's turns in a row, unless that would spoil reasoning state. With `strictly` it does so
 * always, and also for the user's, who never speaks right after a tool.
 */
export function alternateRoles(turns: readonly AdapterMessage[], strictly: boolean): AdapterMessage[] {
  const kept: AdapterMessage[] = [];
  for (const turn of turns) {
    const last = kept.at(-1);
    if (last?.role === 'assistant' && turn.role === 'assistant' && (strictly || !turn.providerState)) {
      kept.splice(-1, 1, bothReplies(last, turn));
    } else if (strictly && turn.role === 'user' && last?.role === 'user') {
      const attachments = [last, turn].flatMap((one) => one.attachments ?? []);
      kept.splice(-1, 1, user(joined(last.text, turn.text), attachments));
    } else if (strictly && turn.role === 'user' && last?.role === 'tool') {
      kept.push(assistant(ACKNOWLEDGEMENT), turn);
    } else kept.push(turn);
  }
  return kept;
}
