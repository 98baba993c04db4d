// Lets Polder cancel an activity as the SDK would. The SDK does that only for the heartbeats that it has sent itself.
import type { Context } from '@temporalio/activity';
import type { ActivityCancellationDetails } from '@temporalio/common';
import { activityClass, type CancelReason } from './worker-internals.js';

export type { CancelReason };

type Cancel = (reason: CancelReason, details: ActivityCancellationDetails) => void;

const running = new WeakMap<Context, { cancel: Cancel }>();
let isTracking = false;

export function trackActivities(): void {
  if (isTracking) return;
  isTracking = true;
  const { prototype } = activityClass();
  // eslint-disable-next-line @typescript-eslint/unbound-method -- it is called with its `this`
  const { run } = prototype;
  prototype.run = function (input) {
    running.set(this.context, this);
    return run.call(this, input);
  };
}

/**
 * What cancels an activity, unless another copy of the SDK runs it. From then on, the SDK's own cancels do not reach
 * the activity if `isMistaken` says so.
 */
export function cancellerOf(context: Context, isMistaken: (reason: CancelReason) => boolean): Cancel | undefined {
  const activity = running.get(context);
  if (!activity) return undefined;
  const { cancel } = activity;
  activity.cancel = (reason, details) => {
    if (!isMistaken(reason)) cancel(reason, details);
  };
  return cancel;
}
