// Tells the server that a call is alive, and hears from it whether the call is still wanted.
//
// The SDK holds a heartbeat back for most of the heartbeat timeout, unless that is changed for the whole worker, and so
// for a host's own activities. So Polder keeps its own pace, and sends through the client what the SDK would hold back.
import { setTimeout as delay } from 'node:timers/promises';
import { CompleteAsyncError, Context, type Info } from '@temporalio/activity';
import {
  ActivityCancelledError,
  ActivityNotFoundError,
  ActivityPausedError,
  ActivityResetError,
} from '@temporalio/client';
import { ActivityCancellationDetails, CancelledFailure, type ActivitySerializationContext } from '@temporalio/common';
import { heldMs, sinceHoldMs, watchThread } from '../core/held-thread.js';
import { cancellerOf, trackActivities, type CancelReason } from '../host/running-activities.js';

type Activity = (input: never) => Promise<unknown>;

/** Heartbeats for the calls that it covers while the thread is held. */
export interface Relief {
  /** `shutDown` is called once the worker's grace time is over. */
  cover(call: Info, shutDown: () => void): void;
  release(call: Info): void;
}

/** Temporal Cloud bills each heartbeat. But a cancel reaches a call only in the answer to one. */
const BEAT_EVERY_MS = 2_000;
/** The share of the heartbeat timeout for which the SDK holds heartbeats back, after it has sent one. */
const SDK_THROTTLE = 0.8;
const SDK_THROTTLE_MARGIN_MS = 200;
/** The SDK gives up on a call 5 s past the heartbeat timeout, counted from the last heartbeat that it has sent itself. */
const SDK_PATIENCE_MS = 4_000;
/** For so long after a hold, a call may be one that the SDK took during it. */
const AFTER_HOLD_MS = 5_000;
const REPORT_TRIES = 10;
const WARN_AFTER_MS = 5_000;

const beating = new Map<Context, Heartbeat>();

function afterHold(heldForMs: number): void {
  for (const heartbeat of beating.values()) void heartbeat.beat();
  if (heldForMs < WARN_AFTER_MS) return;
  const contexts = [...beating.keys()];
  const inFlight = [...new Set(contexts.map(({ info }) => info.activityType))].join(', ');
  contexts[0]?.log.warn(
    `The worker's thread was held for ${Math.round(heldForMs / 1000)} s, and all its calls waited. In flight: ${inFlight}. Move synchronous work to a worker thread or a child process.`,
  );
}

/** What the SDK tells a codec about an activity's payloads. */
function codecOptions(info: Info): { serializationContext: ActivitySerializationContext } {
  const { namespace, activityId, isLocal, workflowExecution } = info;
  return {
    serializationContext: {
      type: 'activity',
      namespace,
      activityId,
      workflowId: workflowExecution?.workflowId,
      isLocal,
    },
  };
}

export class Heartbeat {
  /** What the server keeps for watchers, and for the call's next attempt. */
  details: () => unknown = () => undefined;
  private readonly timer = setInterval(() => void this.beat(), BEAT_EVERY_MS);
  private readonly timeoutMs: number;
  private readonly startedAt = performance.now();
  private readonly cancel: ReturnType<typeof cancellerOf>;
  private sdkSentAt: number | undefined;
  private sdkHasGivenUp = false;
  private heardAt = performance.now();

  constructor(private readonly context: Context) {
    this.timeoutMs = context.info.heartbeatTimeoutMs ?? 0;
    // The SDK counts only its own heartbeats. If the server has given up too, it says so.
    this.cancel = cancellerOf(context, (reason) => {
      this.sdkHasGivenUp ||= reason === 'TIMED_OUT';
      return reason === 'TIMED_OUT' && this.mayBeAlive();
    });
  }

  /** The server has answered within the timeout, or another thread has been speaking to it. */
  private mayBeAlive(): boolean {
    return Math.min(performance.now() - this.heardAt, sinceHoldMs()) < this.timeoutMs;
  }

  /** The SDK cancels a call only once, so it says nothing at shutdown to one that it has given up on. */
  shutDown(): void {
    if (this.sdkHasGivenUp) this.stopCall('WORKER_SHUTDOWN', { workerShutdown: true });
  }

  /** It never rejects. The next heartbeat makes up for one that is lost. */
  async beat(): Promise<void> {
    if (this.context.info.isLocal) return;
    this.timer.refresh();
    this.noteSdkPatience();
    const sinceSdkMs = performance.now() - (this.sdkSentAt ?? -Infinity);
    const sdkWouldSend = sinceSdkMs > SDK_THROTTLE * this.timeoutMs + SDK_THROTTLE_MARGIN_MS;
    if ((sdkWouldSend && !this.sdkHasGivenUp) || !this.cancel) this.sendThroughSdk();
    else await this.sendDirectly();
  }

  private sendThroughSdk(): void {
    this.sdkSentAt = performance.now();
    this.context.heartbeat(this.details());
  }

  private noteSdkPatience(): void {
    const silenceMs = performance.now() - (this.sdkSentAt ?? this.startedAt);
    this.sdkHasGivenUp ||= this.timeoutMs > 0 && silenceMs > this.timeoutMs + SDK_PATIENCE_MS;
  }

  private async sendDirectly(): Promise<void> {
    const { client, info } = this.context;
    try {
      await client.activity.heartbeat(info.taskToken, this.details(), codecOptions(info));
      this.heardAt = performance.now();
    } catch (error) {
      if (error instanceof ActivityCancelledError) this.stopCall('CANCELLED', { cancelRequested: true });
      else if (error instanceof ActivityResetError) this.stopCall('RESET', { reset: true });
      else if (error instanceof ActivityPausedError) this.stopCall('PAUSED', { paused: true });
      else if (error instanceof ActivityNotFoundError) this.stopCall('NOT_FOUND', { notFound: true });
      else if (this.sdkHasGivenUp && !this.mayBeAlive()) this.stopCall('TIMED_OUT', { timedOut: true });
      else this.context.log.debug('A heartbeat did not reach the server.', { error });
    }
  }

  private stopCall(reason: CancelReason, why: Partial<ActivityCancellationDetails>): void {
    if (!this.context.cancellationSignal.aborted) this.cancel?.(reason, new ActivityCancellationDetails(why));
  }

  /** The SDK goes on taking calls during a hold, and nothing heartbeats for those. The server may have moved on. */
  async isStale(): Promise<boolean> {
    if (this.context.info.isLocal || sinceHoldMs() > AFTER_HOLD_MS) return false;
    this.sendThroughSdk();
    await this.sendDirectly();
    return this.context.cancellationDetails?.notFound === true;
  }

  async run(work: () => Promise<unknown>): Promise<unknown> {
    const { client, info } = this.context;
    try {
      const output = await work();
      await this.reportIfSdkWillNot(() => client.activity.complete(info.taskToken, output, codecOptions(info)));
      return output;
    } catch (error) {
      // The SDK sends its own last details with a failure, and they may be old.
      this.noteSdkPatience();
      if (!info.isLocal && this.details() !== undefined) this.sendThroughSdk();
      await this.reportIfSdkWillNot(() => this.reportFailure(error));
      throw error;
    }
  }

  private async reportFailure(error: unknown): Promise<void> {
    const { client, info } = this.context;
    await this.sendDirectly();
    if (error instanceof CancelledFailure && this.context.cancellationDetails?.cancelRequested)
      await client.activity.reportCancellation(info.taskToken, error.details[0], codecOptions(info));
    else await client.activity.fail(info.taskToken, error, codecOptions(info));
  }

  /** The SDK drops the end of a call that it has given up on, though the server may still wait for it. */
  private async reportIfSdkWillNot(report: () => Promise<void>): Promise<void> {
    this.noteSdkPatience();
    for (let tries = 1; this.sdkHasGivenUp; tries++) {
      try {
        return await report();
      } catch (error) {
        if (error instanceof ActivityNotFoundError) return;
        if (tries === REPORT_TRIES) {
          this.context.log.warn('The end of a call did not reach the server.', { error });
          return;
        }
      }
      await delay(BEAT_EVERY_MS);
    }
  }

  stop(): void {
    clearInterval(this.timer);
  }
}

export function currentHeartbeat(): Heartbeat {
  const context = Context.current();
  const heartbeat = beating.get(context);
  if (!heartbeat) throw new Error(`The activity ${context.info.activityType} does not heartbeat.`);
  return heartbeat;
}

/** The activities, each of which heartbeats for as long as it runs. */
export function heartbeating(activities: Record<string, Activity>, relief: Relief): Record<string, Activity> {
  trackActivities();
  function kept(activity: Activity): Activity {
    return async (input) => {
      watchThread(afterHold);
      const context = Context.current();
      const heartbeat = new Heartbeat(context);
      beating.set(context, heartbeat);
      relief.cover(context.info, () => heartbeat.shutDown());
      try {
        // That error has the SDK report nothing.
        if (await heartbeat.isStale()) throw new CompleteAsyncError();
        return await heartbeat.run(() => activity(input));
      } finally {
        // If this call held the thread, the next may do so before any timer has fired.
        heldMs();
        beating.delete(context);
        heartbeat.stop();
        relief.release(context.info);
      }
    };
  }
  return Object.fromEntries(Object.entries(activities).map(([type, activity]) => [type, kept(activity)]));
}
