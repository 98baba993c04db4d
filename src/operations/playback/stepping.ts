// Plays runs for their steps in another thread, so that a node that never returns cannot stop a server.
import { once } from 'node:events';
import { setInterval as every } from 'node:timers/promises';
import pLimit from 'p-limit';
import type { App } from '../../app/load-app.js';
import { AgentError } from '../../core/failure.js';
import { MAX_NODE_COMPUTE_MS } from '../../format/limits.js';
import { startOwnThread } from '../../host/own-files.js';
import { everySegment, type StoredRun } from '../../record/stored-run.js';
import { wholeRecording, type WholeRecording } from '../../record/whole-recording.js';
import type { PlayedVisits } from './played-visits.js';

export interface Order {
  dir: string;
  /** The thread loads the folder anew for each, as after a reload of `polder dev`. */
  edition: number;
  agent: string;
  recording: WholeRecording;
}

/** Shared memory, which can be read while the thread is held. */
export interface Signs {
  beats: Int32Array;
  playing: Int32Array;
}

const LOOK_MS = 500;
/** More than a worker allows, since nodes that it ran in several tasks may follow each other here. */
const MAX_HELD_MS = 2 * MAX_NODE_COMPUTE_MS;
/** Compiling the app holds the thread too. */
const MAX_LOADING_MS = 60_000;
const IDLE_MS = 5 * 60_000;

function notReached(reason: string): PlayedVisits {
  return { visits: new Map(), limit: { why: 'notReached', reason } };
}

const TOO_LONG = notReached('A node of this run computes for too long. Look for an endless loop.');

function sharedNumber(): Int32Array {
  return new Int32Array(new SharedArrayBuffer(Int32Array.BYTES_PER_ELEMENT));
}

class SteppingThread {
  hasEnded = false;
  private readonly signs: Signs = { beats: sharedNumber(), playing: sharedNumber() };
  private readonly thread = startOwnThread('operations/playback/stepping-thread', this.signs);
  private idle: NodeJS.Timeout | undefined;

  constructor() {
    // A timer that a node has left behind may throw between two plays.
    this.thread.on('error', () => this.end()).on('exit', () => this.end());
  }

  private end(): void {
    this.hasEnded = true;
    void this.thread.terminate();
  }

  /** It counts looks and not time, so a pause of the whole process is not held against a node. */
  private async untilHeld(signal: AbortSignal): Promise<PlayedVisits> {
    const { beats, playing } = this.signs;
    let [last, heldMs] = [0, 0];
    for await (const lookMs of every(LOOK_MS, LOOK_MS, { signal })) {
      const count = Atomics.load(beats, 0);
      [last, heldMs] = [count, count === last ? heldMs + lookMs : 0];
      if (heldMs >= (Atomics.load(playing, 0) ? MAX_HELD_MS : MAX_LOADING_MS)) break;
    }
    this.end();
    return TOO_LONG;
  }

  private async answer(signal: AbortSignal): Promise<PlayedVisits> {
    const [reply] = (await once(this.thread, 'message', { signal })) as [{ played: PlayedVisits } | { error: unknown }];
    if ('error' in reply) throw reply.error;
    return reply.played;
  }

  async play(order: Order): Promise<PlayedVisits> {
    clearTimeout(this.idle);
    const done = new AbortController();
    try {
      this.thread.postMessage(order);
      return await Promise.race([this.answer(done.signal), this.untilHeld(done.signal)]);
    } finally {
      done.abort();
      this.thread.unref();
      this.idle = setTimeout(() => this.end(), IDLE_MS).unref();
    }
  }
}

const oneAtATime = pLimit(1);
const editions = new WeakMap<App, number>();
let lastEdition = 0;
let thread: SteppingThread | undefined;

/** No model is asked, and no tool runs. */
export async function stepThrough(app: App, run: StoredRun): Promise<PlayedVisits> {
  if (everySegment(run).some(({ overran }) => overran)) return TOO_LONG;
  let recording: WholeRecording;
  try {
    recording = wholeRecording(run);
  } catch (error) {
    if (error instanceof AgentError) return notReached(error.message);
    throw error;
  }
  const edition = editions.get(app) ?? ++lastEdition;
  editions.set(app, edition);
  return oneAtATime(() => {
    if (!thread || thread.hasEnded) thread = new SteppingThread();
    return thread.play({ dir: app.dir, edition, agent: run.last.agent, recording });
  });
}
