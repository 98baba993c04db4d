// A command that leaves with calls in flight says so. The server would otherwise wait for a whole heartbeat timeout.
import { setMaxListeners } from 'node:events';
import { ApplicationFailure } from '@temporalio/common';
import type { ActivityInterceptorsFactory } from '@temporalio/worker';
import { untilAborted } from '../../core/awaitable.js';
import type { ToolInput } from '../../format/calls.js';
import { ACTIVITY } from '../../format/names.js';

/** For model calls and reads. A write may yet take effect before the process ends, so it is left to the timeout. */
export class HandBack {
  private readonly leaving = new AbortController();

  constructor() {
    setMaxListeners(0, this.leaving.signal);
  }

  readonly interceptor: ActivityInterceptorsFactory = ({ info }) => ({
    inbound: {
      execute: (input, next) => {
        const { effect } = (input.args[0] ?? {}) as Partial<ToolInput>;
        const isHarmless = info.activityType === ACTIVITY.model || effect === 'read';
        return isHarmless ? untilAborted(next(input), this.leaving.signal) : next(input);
      },
    },
  });

  now(): void {
    this.leaving.abort(ApplicationFailure.retryable('its worker was stopped'));
  }
}
