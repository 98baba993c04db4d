// Run events as chunks of the AI SDK's UI message stream protocol, version 1.
import type { Failure } from '../../core/failure.js';
import type { HumanRequest } from '../../format/people.js';
import type { RunEvent } from '../events/run-event.js';
import type { Chunk } from './ui-drafts.js';
import { Speech } from './ui-speech.js';
import { ToolParts, type Approval } from './ui-tools.js';

/** What a browser is shown. */
export interface UIContentOptions {
  /** Which nodes' model text is shown, whomever it is for. The default is what is for the user. Replies always are. */
  showText?: (node: string) => boolean;
  /** With `false`, a model's text is sent when its call has succeeded, so that none is ever void. */
  liveText?: boolean;
  /** With `false`, tool calls and their results stay on the server. */
  showTools?: boolean;
  /** Whether a model's reasoning is shown with its text. It is by default only in `handleChatRequest`. */
  showReasoning?: boolean;
  /** The text for a failure of the run or a tool. The default names only the code, since messages are for engineers. */
  describeError?: (error: Failure) => string;
}

export interface ChunkSettings extends UIContentOptions {
  /** The message whose turn it is. */
  messageId?: string;
  /** For `handleChatRequest`, whose responses have steps and approval parts. */
  chat?: { isUsers(request: HumanRequest): request is Approval };
}

const NOT_READ: Failure = { code: 'RunClosed', message: 'The run ended before it read the message.' };

/** Polder's own events are for engineers, all but one. */
const SERVER_EVENT = /^polder\.(?!standing$)/;

export function describeForUser(error: Failure, { describeError }: UIContentOptions): string {
  return describeError?.(error) ?? `Something went wrong (${error.code}).`;
}

export class UIChunks {
  readonly tools: ToolParts = new ToolParts((error) => describeForUser(error, this.settings));
  private readonly speech: Speech;
  private readonly requests = new Map<string, HumanRequest>();
  private readonly counts = { events: 0, steps: 0 };
  private stepIsDue = true;
  private lastTextForGraph = '';
  private unread = false;

  constructor(private readonly settings: ChunkSettings) {
    this.speech = new Speech(settings);
  }

  of(event: RunEvent): Chunk[] {
    const before = this.inStep(this.speech.before(event));
    if (event.type === 'model' && event.phase === 'started' && event.audience !== 'server')
      this.stepIsDue ||= !this.speech.isWriting;
    return [...before, ...this.inStep(this.contentOf(event))];
  }

  /** For a response that ends while the turn waits for the user's approvals. */
  pause(): Chunk[] {
    return this.inStep([...this.speech.close(), ...this.tools.ask()]);
  }

  /** For a response whose events have failed. The page reads nothing after an error. */
  fail(error: Failure): Chunk[] {
    return [...this.speech.close(), { type: 'error', errorText: describeForUser(error, this.settings) }];
  }

  /** The last of a response. */
  finish(): Chunk[] {
    return [...this.speech.close(), ...(this.counts.steps > 0 ? [{ type: 'finish-step' }] : []), { type: 'finish' }];
  }

  /** A step is a model's call with what follows it, if any of that is shown. */
  private inStep(chunks: Chunk[]): Chunk[] {
    const at = chunks.findIndex(({ type }) => /^(text-start|reasoning-start|tool-input)/.test(type));
    if (!this.settings.chat || !this.stepIsDue || at < 0) return chunks;
    this.stepIsDue = false;
    const before = this.counts.steps++ > 0 ? [{ type: 'finish-step' }] : [];
    return chunks.toSpliced(at, 0, ...before, { type: 'start-step' });
  }

  private contentOf(event: RunEvent): Chunk[] {
    const { showTools = true, messageId } = this.settings;
    switch (event.type) {
      case 'textDelta':
        return this.isShown(event) ? this.speech.live(event) : [];
      case 'restart':
        this.speech.restart(event.call);
        return [];
      case 'model':
        return event.phase === 'ended' ? this.modelEnded(event) : [];
      case 'reply':
        return this.speech.say(this.speech.replies.newIn(event.text));
      case 'tool':
        return this.tools.call(event, showTools && !event.audience);
      case 'request':
        return this.asked(event.request);
      case 'answered':
        return [...this.tools.answered(event), ...this.request(event.requestId, event.outcome)];
      case 'custom':
        return SERVER_EVENT.test(event.name) ? [] : [this.data(event.name, event.data)];
      case 'message':
        this.speech.replies.beginTurn();
        return [];
      case 'resumed':
        this.speech.replies.expectAgain();
        return [];
      case 'unread':
        this.unread = messageId !== undefined && event.messageIds.includes(messageId);
        return [];
      case 'listening':
        return messageId === undefined ? [] : [...this.tools.abandon(), ...this.unreplied()];
      case 'end':
        return [...this.tools.abandon(), ...this.ended(event)];
      default:
        return [];
    }
  }

  private isShown({ node = '', audience }: RunEvent): boolean {
    return this.settings.showText?.(node) ?? !audience;
  }

  private modelEnded(event: RunEvent & { type: 'model'; phase: 'ended' }): Chunk[] {
    if (event.audience === 'graph' && event.result.ok) this.lastTextForGraph = event.result.value.text;
    return this.isShown(event) ? this.speech.modelEnded(event) : [];
  }

  /** Release 1 showed every node's text, so a graph of its time may answer a message without `ctx.reply`. */
  private unreplied(): Chunk[] {
    const { chat, showText } = this.settings;
    return chat || showText || this.speech.replies.hasSaidAnything ? [] : this.speech.say(this.lastTextForGraph);
  }

  private ended(event: RunEvent & { type: 'end' }): Chunk[] {
    if (event.status === 'failed') return this.fail(event.error);
    if (this.unread) return this.fail(NOT_READ);
    const { output } = event;
    return typeof output === 'string'
      ? this.speech.say(this.speech.replies.newInOutput(output))
      : [this.data('polder-output', output)];
  }

  private data(name: string, data: unknown): Chunk {
    const id = this.settings.chat && `event-${++this.counts.events}`;
    return { type: `data-${name}`, ...(id && { id }), data: data ?? null };
  }

  private asked(request: HumanRequest): Chunk[] {
    if (this.settings.chat?.isUsers(request)) {
      this.tools.awaited.set(request.id, request);
      return [];
    }
    this.requests.set(request.id, request);
    return this.request(request.id, 'pending');
  }

  private request(id: string, state: string): Chunk[] {
    const request = this.requests.get(id);
    if (!request) return [];
    const shown = this.settings.showTools === false ? { ...request, call: undefined } : request;
    return [{ type: 'data-polder-request', id, data: { ...shown, state } }];
  }
}
