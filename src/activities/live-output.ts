// A reply as it is written: on heartbeats for watchers, and in signals for a node that streams.
import { Context } from '@temporalio/activity';
import { randomUUID } from 'node:crypto';
import { bothUsages, type Usage } from '../core/usage.js';
import type { FrameBatch, LiveText, ModelInput } from '../format/calls.js';
import { SIGNAL } from '../format/names.js';
import type { Delta } from '../prompt/request.js';
import { currentClient, currentRunHandle } from './current-activity.js';
import { jsonBytes } from '../core/json.js';
import { LIVE_TEXT_BYTES, FULL_TEXT_CALLS } from '../format/limits.js';
import { currentHeartbeat } from './heartbeats.js';
import type { WatchedRuns } from './watched-runs.js';

/** A reply that is whole by then costs no heartbeat. */
const FIRST_TEXT_MS = 50;
/** Between two heartbeats with text, where somebody wants it quickly. Elsewhere it rides on the usual ones. */
const TEXT_EVERY_MS = 150;
/** Each signal is four events, so the interval grows: an hour's stream takes under 400. */
const FIRST_SIGNAL_MS = 100;
const SIGNAL_BACKOFF = 1.02;
const SIGNAL_PATIENCE_MS = 10_000;
/** In JSON. */
const MOST_BYTES_A_CHARACTER = 6;

/** The end of a text. A watcher that falls further behind gets the rest when the call ends. */
function tailWithin(text: string, bytes: number): string {
  let tail = text.slice(-bytes);
  for (let size = jsonBytes(tail); size > bytes; size = jsonBytes(tail))
    tail = tail.slice(Math.ceil(tail.length * (1 - bytes / size)));
  return tail;
}

export class LiveOutput {
  private readonly context = Context.current();
  private readonly heartbeat = currentHeartbeat();
  /** What attempts that gave no reply have reported. Each hands it to the next on its heartbeats. */
  lost: Usage | undefined = (this.context.info.heartbeatDetails as { lost?: Usage } | undefined)?.lost;
  private stream = randomUUID();
  private text = '';
  private reasoning = '';
  private unsent: Delta[] = [];
  private batches = 0;
  private signalInterval = FIRST_SIGNAL_MS;
  private textTimer: NodeJS.Timeout | undefined;
  private textDueAt = 0;
  private isClosed = false;
  private signalTimer: NodeJS.Timeout | undefined;
  private signalling: Promise<unknown> = Promise.resolve();

  constructor(
    private readonly input: ModelInput,
    private readonly watched: WatchedRuns,
  ) {
    this.heartbeat.details = () => this.details();
  }

  private details(): (Partial<LiveText> & { lost?: Usage }) | undefined {
    const { lost, stream } = this;
    if (this.text === '' && this.reasoning === '') return lost && { lost };
    const room = Math.floor(LIVE_TEXT_BYTES / (this.input.among ?? FULL_TEXT_CALLS));
    const text = tailWithin(this.text, room);
    const reasoning =
      this.reasoning.slice(0, Math.max(0, room - jsonBytes(text)) / MOST_BYTES_A_CHARACTER) || undefined;
    return { stream, offset: this.text.length - text.length, text, reasoning, lost };
  }

  lose(usage: Usage | undefined): void {
    if (!usage) return;
    this.lost = bothUsages(this.lost, usage);
    void this.heartbeat.beat();
  }

  add(delta: Delta | { type: 'restart' }): void {
    if (delta.type === 'restart') {
      this.stream = randomUUID();
      this.text = '';
      this.reasoning = '';
      this.unsent = [];
      this.batches = 0;
      return;
    }
    if (delta.type === 'textDelta') {
      this.text += delta.text;
      this.showTextSoon();
    }
    // It rides on the heartbeats that are sent anyway.
    if (delta.type === 'reasoningDelta' && !this.input.audience) this.reasoning += delta.text;
    if (!this.input.stream) return;
    const last = this.unsent.at(-1);
    if (last?.type === delta.type) last.text += delta.text;
    else this.unsent.push({ ...delta });
    if (this.signalTimer) return;
    this.signalInterval *= SIGNAL_BACKOFF;
    this.signalTimer = setTimeout(() => this.signal(), this.signalInterval);
  }

  /** A slow server gets one of these at a time, and so fewer. */
  private async showText(): Promise<void> {
    this.textDueAt = performance.now() + TEXT_EVERY_MS;
    const isWanted = this.input.live ?? (await this.watched.hasCurrentRun());
    const shown = this.text;
    if (isWanted && !this.isClosed) await this.heartbeat.beat();
    this.textTimer = undefined;
    if (this.text !== shown) this.showTextSoon();
  }

  private showTextSoon(): void {
    if (this.isClosed) return;
    const waitMs = Math.max(FIRST_TEXT_MS, this.textDueAt - performance.now());
    this.textTimer ??= setTimeout(() => void this.showText(), waitMs);
  }

  private signal(): void {
    this.signalTimer = undefined;
    const { stream, batches: index, unsent: frames } = this;
    const batch: FrameBatch = { call: this.context.info.activityId, stream, index, frames };
    this.batches++;
    this.unsent = [];
    const [client, handle] = [currentClient(), currentRunHandle()];
    const send = (): Promise<void> => handle.signal(SIGNAL.frames, batch);
    // A batch that is lost, and all after it, come with the activity's result.
    this.signalling = this.signalling
      .then(() => (this.isClosed ? undefined : client.withDeadline(Date.now() + SIGNAL_PATIENCE_MS, send)))
      .catch(() => undefined);
  }

  /** What is unsent stays so: the activity's result holds it. */
  async close(): Promise<void> {
    this.isClosed = true;
    clearTimeout(this.textTimer);
    clearTimeout(this.signalTimer);
    await this.signalling;
  }
}
