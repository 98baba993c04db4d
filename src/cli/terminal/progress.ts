// A run's events as lines for people.
import type { RunEvent } from '../../client/events/run-event.js';
import { describeFailure } from '../../core/failure.js';
import { isRecord } from '../../core/json.js';
import { preview } from '../../core/text.js';
import { BLOCKED_EVENT, UNBLOCKED_EVENT } from '../../format/names.js';
import { blockedText } from '../../operations/inspect/wording.js';
import { terminalLine } from './output.js';
import { describeRequestEnding } from './requests.js';
import type { Screen } from './screen.js';

/** The words for an event which says that the run is blocked, or no longer is. */
export function blockageDetail(event: RunEvent): string | undefined {
  if (event.type !== 'custom') return undefined;
  if (event.name === UNBLOCKED_EVENT) return 'no longer blocked';
  if (event.name !== BLOCKED_EVENT || !isRecord(event.data)) return undefined;
  return `blocked${event.node === undefined ? '' : ` at ${event.node}`}: ${blockedText(String(event.data.reason))}`;
}

function detailOf(event: RunEvent): string | undefined {
  switch (event.type) {
    case 'model':
      if (event.phase === 'started') return `model ${event.model}`;
      return event.result.ok ? undefined : `model ${event.model} failed: ${describeFailure(event.result.error)}`;
    case 'tool':
      if (event.phase === 'started') return `tool ${event.tool} ${preview(event.args)}`;
      return event.result.ok
        ? `tool ${event.tool} gave ${preview(event.result.value)}`
        : `tool ${event.tool} failed: ${describeFailure(event.result.error)}`;
    case 'caught':
      return `caught ${describeFailure(event.error)}`;
    case 'subAgent':
      return `sub-agent ${event.workflowId}`;
    case 'answered':
      return describeRequestEnding(event);
    case 'listening':
      return 'waiting for a message';
    case 'message':
      return `message ${preview(event.text)}`;
    case 'reply':
      return `reply: ${event.text}`;
    case 'unread':
      return `the run ends with unread messages: ${event.messageIds.join(', ')}`;
    case 'custom':
      return blockageDetail(event) ?? `${event.name} ${preview(event.data)}`;
    case 'resumed':
      return 'resumed from here';
    default:
      return undefined;
  }
}

/** One plain line, for an event that has one. */
export function progressLine(event: RunEvent): string | undefined {
  if (event.type === 'node') return `→ ${terminalLine(event.node ?? '')}`;
  const detail = detailOf(event);
  return detail && `  ${terminalLine(detail)}`;
}

/** Shows one call's text at a time. That of calls beside it waits for its turn. */
export class LiveTextView {
  /** The text of the last call that was shown to its end. */
  lastText: string | undefined;
  private readonly calls = new Map<string, { text: string; shown: number; ended: boolean }>();

  constructor(
    private readonly screen: Screen,
    private readonly style: { dim?: boolean } = {},
  ) {}

  take(event: RunEvent): void {
    if (event.type === 'textDelta') {
      const call = this.calls.get(event.call) ?? { text: '', shown: 0, ended: false };
      call.text += event.text;
      this.calls.set(event.call, call);
    }
    if (event.type === 'restart') {
      for (const [id, { shown }] of this.calls) {
        if ((event.call ?? id) !== id) continue;
        if (shown > 0) this.screen.line('  (the text above is void)', { dim: true });
        this.calls.delete(id);
      }
    }
    const ended = event.type === 'model' && event.phase === 'ended' && this.calls.get(event.call);
    if (ended) ended.ended = true;
    this.flush();
  }

  private flush(): void {
    for (const [id, call] of this.calls) {
      if (call.shown < call.text.length) this.screen.write(call.text.slice(call.shown), this.style);
      call.shown = call.text.length;
      if (!call.ended) return;
      this.screen.endLine();
      this.lastText = call.text;
      this.calls.delete(id);
    }
  }
}
