// A chat as its run's events tell it.
import type { RunEvent } from '../../client/events/run-event.js';
import type { Failure } from '../../core/failure.js';

export type Line =
  | { kind: 'user' | 'reply'; text: string }
  /** What a model writes to the user. The reply that follows takes its place. */
  | { kind: 'draft'; call: string; text: string; isDone: boolean }
  | { kind: 'tool'; call: string; tool: string; ending?: 'ok' | 'failed' }
  | { kind: 'note'; text: string };

export interface Conversation {
  lines: readonly Line[];
  state: 'working' | 'listening' | 'ended';
  /** The ids of the messages that the run has taken. */
  taken: readonly string[];
  /** The ids of the open requests. */
  asked: readonly string[];
  /** How many lines there were when the first of them came. */
  askedAt?: number;
  error?: Failure;
}

export const NEW_CONVERSATION: Conversation = { lines: [], state: 'working', taken: [], asked: [] };

function withLine(lines: readonly Line[], line: Line & { call: string }): readonly Line[] {
  const index = lines.findLastIndex((one) => 'call' in one && one.call === line.call);
  return index < 0 ? [...lines, line] : lines.with(index, line);
}

function linesAfter(lines: readonly Line[], event: RunEvent): readonly Line[] {
  const isUnfinished = (line: Line, call?: string): boolean =>
    line.kind === 'draft' && !line.isDone && (call ?? line.call) === line.call;
  switch (event.type) {
    case 'message':
      return [...lines, { kind: 'user', text: event.text }];
    case 'textDelta': {
      if (event.audience) return lines;
      const before = lines.findLast((line) => isUnfinished(line, event.call)) as { text: string } | undefined;
      return withLine(lines, {
        kind: 'draft',
        call: event.call,
        text: (before?.text ?? '') + event.text,
        isDone: false,
      });
    }
    case 'restart':
      return lines.filter((line) => !isUnfinished(line, event.call));
    case 'model': {
      if (event.phase === 'started' || event.audience) return lines;
      const text = event.result.ok ? event.result.value.text : '';
      if (text) return withLine(lines, { kind: 'draft', call: event.call, text, isDone: true });
      return lines.filter((line) => !isUnfinished(line, event.call));
    }
    case 'tool': {
      const ending = event.phase === 'ended' ? (event.result.ok ? 'ok' : 'failed') : undefined;
      return withLine(lines, { kind: 'tool', call: event.call, tool: event.tool, ending });
    }
    case 'reply':
      return [...(lines.at(-1)?.kind === 'draft' ? lines.slice(0, -1) : lines), { kind: 'reply', text: event.text }];
    case 'answered':
      return [
        ...lines,
        {
          kind: 'note',
          text: `Request ${event.outcome === 'timedOut' ? 'timed out' : event.outcome}${event.by ? ` by ${event.by}` : ''}`,
        },
      ];
    case 'resumed':
      return [...lines.filter((line) => !isUnfinished(line)), { kind: 'note', text: 'The run was resumed' }];
    default:
      return lines;
  }
}

export function afterEvent(before: Conversation, event: RunEvent): Conversation {
  const conversation = { ...before, lines: linesAfter(before.lines, event) };
  switch (event.type) {
    case 'message':
      return { ...conversation, state: 'working', taken: [...before.taken, event.messageId] };
    case 'request': {
      const askedAt = before.asked.length > 0 ? before.askedAt : before.lines.length;
      return { ...conversation, askedAt, asked: [...before.asked, event.request.id] };
    }
    case 'answered':
      return { ...conversation, asked: before.asked.filter((id) => id !== event.requestId) };
    case 'resumed':
      return { ...conversation, asked: [] };
    case 'listening':
      return { ...conversation, state: 'listening' };
    case 'end':
      return { ...conversation, state: 'ended', error: event.status === 'failed' ? event.error : undefined };
    default:
      return conversation;
  }
}
