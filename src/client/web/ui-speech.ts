// What is said to the user, each thing once: models' text and reasoning, replies, and an output that is text.
import type { RunEvent } from '../events/run-event.js';
import { Drafts, type Chunk } from './ui-drafts.js';
import { Replies } from './ui-replies.js';

type ModelEnded = RunEvent & { type: 'model'; phase: 'ended' };

/** A text without calls. Only the run's next event tells whether it stands, is asked for again or is continued. */
interface Held {
  call: string;
  node: string | undefined;
  text: string;
  truncated: boolean;
  /** What further calls have added. They may repeat some words, which the reply then leaves out. */
  more?: string;
}

function answerIn(event: RunEvent): unknown {
  if (event.type === 'reply') return event.text;
  return event.type === 'end' && event.status === 'completed' ? event.output : undefined;
}

export class Speech {
  readonly replies: Replies = new Replies();
  private readonly texts = new Drafts('text');
  private readonly reasonings = new Drafts('reasoning');
  /** By call. A reset makes calls again, and their text is on the page. */
  private readonly settled = new Map<string, string>();
  private held: Held | undefined;
  private said = 0;

  constructor(private readonly shows: { liveText?: boolean; showReasoning?: boolean }) {}

  get isWriting(): boolean {
    return this.texts.isWriting || this.reasonings.isWriting;
  }

  /** Comes first for every event. */
  before(event: RunEvent): Chunk[] {
    const { held } = this;
    if (!held) return [];
    const isOwn = event.node === held.node;
    if (isOwn && event.type === 'custom' && event.name === 'polder.recovery') {
      if (!held.truncated) return this.reject(held);
      held.more ??= '';
      return [];
    }
    if (held.more === undefined) return this.release();
    const answer = answerIn(event);
    if (typeof answer === 'string' && answer.startsWith(held.text)) held.more = answer.slice(held.text.length);
    const goesOn = isOwn ? 'call' in event && event.type !== 'tool' : event.type === 'node' || event.type === 'trace';
    return goesOn ? [] : this.release();
  }

  restart(call: string | undefined): void {
    this.texts.restart(call);
  }

  live({ call, text, reasoning }: RunEvent & { type: 'textDelta' }): Chunk[] {
    if (this.shows.liveText === false || this.held || this.settled.has(call)) return [];
    if (reasoning === undefined) return this.texts.add(call, text);
    return this.shows.showReasoning ? this.reasonings.set(call, reasoning) : [];
  }

  modelEnded({ call, node, result }: ModelEnded): Chunk[] {
    const { text = '', reasoning = '', toolCalls = [], truncated = false } = result.ok ? result.value : {};
    if (this.held && toolCalls.length === 0) {
      this.held.more = (this.held.more ?? '') + text;
      return [];
    }
    const released = this.release();
    if (this.settled.get(call) === text) {
      this.replies.noteModelText(text);
      return released;
    }
    if (result.ok) this.settled.set(call, text);
    const thought = this.shows.showReasoning ? this.reasonings.settle(call, reasoning) : [];
    this.held = { call, node, text, truncated };
    if (toolCalls.length > 0 || text === '') return [...released, ...thought, ...this.release()];
    return [...released, ...thought, ...(this.shows.liveText === false ? [] : this.texts.set(call, text))];
  }

  say(text: string): Chunk[] {
    return this.texts.settle(`reply-${++this.said}`, text);
  }

  /** For the end of a response. What is unfinished then is void. */
  close(): Chunk[] {
    return [...this.release(), ...this.reasonings.abandon(), ...this.texts.abandon()];
  }

  private release(): Chunk[] {
    if (!this.held) return [];
    const { call, text, more = '' } = this.held;
    this.held = undefined;
    this.replies.noteModelText(text + more);
    return this.texts.settle(call, text + more);
  }

  private reject({ call }: Held): Chunk[] {
    this.held = undefined;
    return this.texts.settle(call, '');
  }
}
