// Run events as chunks of the AI SDK's UI message stream protocol, version 1.
import type { Failure } from '../../core/failure.js';
import type { HumanRequest } from '../../format/people.js';
import type { RunEvent } from '../events/run-event.js';

export type Chunk = { type: string } & Record<string, unknown>;

/** What a browser is shown. */
export interface UIContentOptions {
  /** Which nodes' model text is shown. The default is that of all but compression. Replies always are. */
  showText?: (node: string) => boolean;
  /** With `false`, a model's text is sent when its call has succeeded, so that none is ever void. */
  liveText?: boolean;
  /** With `false`, tool calls and their results stay on the server. */
  showTools?: boolean;
  /** The text for a failure of the run or a tool. The default names only the code, since messages are for engineers. */
  describeError?: (error: Failure) => string;
}

interface TextPart {
  id: string;
  /** What the browser has. */
  sent: string;
  /** What the present attempt has written. */
  written: string;
}

const NOT_READ: Failure = { code: 'RunClosed', message: 'The run ended before it read the message.' };

export class UIChunks {
  private readonly texts = new Map<string, TextPart>();
  private readonly tools = new Set<string>();
  private readonly requests = new Map<string, HumanRequest>();
  private parts = 0;
  private lastText: string | undefined;
  private unread = false;

  constructor(
    private readonly options: UIContentOptions,
    private readonly messageId?: string,
  ) {}

  of(event: RunEvent): Chunk[] {
    const { showText = () => !event.audience, liveText = true, showTools = true } = this.options;
    switch (event.type) {
      case 'textDelta':
        return liveText && showText(event.node ?? '') ? this.write(event.call, event.text) : [];
      case 'restart':
        for (const [call, part] of this.texts) if ((event.call ?? call) === call) part.written = '';
        return [];
      case 'model':
        if (event.phase === 'started' || !showText(event.node ?? '')) return [];
        return this.settle(event.call, event.result.ok ? event.result.value.text : '');
      case 'reply':
        return this.say(event.text);
      case 'tool':
        return showTools ? this.tool(event) : [];
      case 'request':
        this.requests.set(event.request.id, event.request);
        return this.request(event.request.id, 'pending');
      case 'answered':
        return this.request(event.requestId, event.outcome);
      case 'custom':
        return [{ type: `data-${event.name}`, data: event.data ?? null }];
      case 'unread':
        this.unread = this.messageId !== undefined && event.messageIds.includes(this.messageId);
        return [];
      case 'end':
        if (event.status === 'failed') return [this.error(event.error)];
        if (this.unread) return [this.error(NOT_READ)];
        return typeof event.output === 'string'
          ? this.say(event.output)
          : [{ type: 'data-polder-output', data: event.output ?? null }];
      default:
        return [];
    }
  }

  /** For calls that the stream's end leaves unfinished. */
  close(): Chunk[] {
    return [...this.texts.keys()].flatMap((call) => this.endText(call, { isVoid: true }));
  }

  error(error: Failure): Chunk {
    return { type: 'error', errorText: this.describe(error) };
  }

  private describe(error: Failure): string {
    return this.options.describeError?.(error) ?? `Something went wrong (${error.code}).`;
  }

  /** The protocol cannot take text back. A retry that repeats what was sent goes on in the same part. */
  private write(call: string, text: string): Chunk[] {
    const part = this.texts.get(call);
    if (!part) {
      this.parts++;
      const id = `text-${this.parts}`;
      this.texts.set(call, { id, sent: '', written: '' });
      return [{ type: 'text-start', id }, ...this.write(call, text)];
    }
    const caughtUp = part.written.length === part.sent.length;
    part.written += text;
    if (!caughtUp && part.sent.startsWith(part.written)) return [];
    if (!caughtUp && !part.written.startsWith(part.sent))
      return [...this.endText(call, { isVoid: true }), ...this.write(call, part.written)];
    const delta = caughtUp ? text : part.written.slice(part.sent.length);
    part.sent = part.written;
    return [{ type: 'text-delta', id: part.id, delta }];
  }

  private endText(call: string, { isVoid }: { isVoid: boolean }): Chunk[] {
    const id = this.texts.get(call)?.id;
    this.texts.delete(call);
    if (id === undefined) return [];
    return [{ type: 'text-end', id, ...(isVoid && { providerMetadata: { polder: { void: true } } }) }];
  }

  private settle(call: string, text: string): Chunk[] {
    const isSent = this.texts.get(call)?.sent === text;
    if (text !== '') this.lastText = text;
    const ended = this.endText(call, { isVoid: !isSent });
    if (isSent || text === '') return ended;
    return [...ended, ...this.write(call, text), ...this.endText(call, { isVoid: false })];
  }

  /** A reply or an output that a model has just written is on the page already. */
  private say(text: string): Chunk[] {
    return text === this.lastText ? [] : this.settle('', text);
  }

  private tool(event: RunEvent & { type: 'tool' }): Chunk[] {
    // `providerExecuted` keeps the browser from taking the call for one of its own.
    const common = { toolCallId: event.call, providerExecuted: true };
    if (event.phase === 'started') {
      this.tools.add(event.call);
      return [{ type: 'tool-input-available', ...common, toolName: event.tool, input: event.args ?? null }];
    }
    const { result } = event;
    if (!this.tools.delete(event.call)) return [];
    return result.ok
      ? [{ type: 'tool-output-available', ...common, output: result.value ?? null }]
      : [{ type: 'tool-output-error', ...common, errorText: this.describe(result.error) }];
  }

  private request(id: string, state: string): Chunk[] {
    const request = this.requests.get(id);
    if (!request) return [];
    const shown = this.options.showTools === false ? { ...request, call: undefined } : request;
    return [{ type: 'data-polder-request', id, data: { ...shown, state } }];
  }
}
