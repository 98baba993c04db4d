// A reply as it is written: on heartbeats for watchers, and in signals for a node that streams.
import { Context } from '@temporalio/activity';
import { randomUUID } from 'node:crypto';
import { bothUsages, type Usage } from '../core/usage.js';
import type { FrameBatch, LiveText } from '../format/calls.js';
import { SIGNAL } from '../format/names.js';
import type { Delta } from '../prompt/request.js';
import { currentRunHandle } from './current-activity.js';

/** A watcher that falls further behind gets the rest when the call ends. */
const HEARTBEAT_CHARACTERS = 32_000;
/** A reply that is whole by then costs no heartbeat. */
const HEARTBEAT_DELAY_MS = 40;
/** Each signal is four events, so the interval grows: an hour's stream takes under 400. */
const FIRST_SIGNAL_MS = 100;
const SIGNAL_BACKOFF = 1.02;

export class LiveOutput {
  private readonly context = Context.current();
  /** What attempts that gave no reply have reported. Each hands it to the next on its heartbeats. */
  lost: Usage | undefined = (this.context.info.heartbeatDetails as { lost?: Usage } | undefined)?.lost;
  private stream = randomUUID();
  private text = '';
  private unsent: Delta[] = [];
  private batches = 0;
  private signalInterval = FIRST_SIGNAL_MS;
  private heartbeatTimer: NodeJS.Timeout | undefined;
  private signalTimer: NodeJS.Timeout | undefined;
  private signalling: Promise<unknown> = Promise.resolve();

  constructor(private readonly signals: boolean) {}

  details(): (Partial<LiveText> & { lost?: Usage }) | undefined {
    const { lost } = this;
    const offset = Math.max(0, this.text.length - HEARTBEAT_CHARACTERS);
    return this.text === '' ? lost && { lost } : { stream: this.stream, offset, text: this.text.slice(offset), lost };
  }

  lose(usage: Usage | undefined): void {
    if (!usage) return;
    this.lost = bothUsages(this.lost, usage);
    this.context.heartbeat(this.details());
  }

  add(delta: Delta | { type: 'restart' }): void {
    if (delta.type === 'restart') {
      this.stream = randomUUID();
      this.text = '';
      this.unsent = [];
      this.batches = 0;
      return;
    }
    if (delta.type === 'textDelta') {
      this.text += delta.text;
      this.heartbeatTimer ??= setTimeout(() => {
        this.heartbeatTimer = undefined;
        this.context.heartbeat(this.details());
      }, HEARTBEAT_DELAY_MS);
    }
    if (!this.signals) return;
    const last = this.unsent.at(-1);
    if (last?.type === delta.type) last.text += delta.text;
    else this.unsent.push({ ...delta });
    if (this.signalTimer) return;
    this.signalInterval *= SIGNAL_BACKOFF;
    this.signalTimer = setTimeout(() => this.signal(), this.signalInterval);
  }

  private signal(): void {
    this.signalTimer = undefined;
    const { stream, batches: index, unsent: frames } = this;
    const batch: FrameBatch = { call: this.context.info.activityId, stream, index, frames };
    this.batches++;
    this.unsent = [];
    const handle = currentRunHandle();
    // The workflow makes up for a lost batch from the whole reply.
    this.signalling = this.signalling.then(() => handle.signal(SIGNAL.frames, batch)).catch(() => undefined);
  }

  /** What is unsent stays so: the activity's result holds it. */
  async close(): Promise<void> {
    clearTimeout(this.heartbeatTimer);
    clearTimeout(this.signalTimer);
    await this.signalling;
  }
}
