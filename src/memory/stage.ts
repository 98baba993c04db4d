// Where a recording is re-enacted with no server: a world that has scopes and answers nothing.
import { setImmediate as nextTurn } from 'node:timers/promises';
import { untilAborted } from '../core/awaitable.js';
import type { ParentMessage } from '../format/ledger.js';
import type { ActivityTool } from '../graph/tool.js';
import type { ChildCall, Effects, ParentLink } from '../interpreter/effects.js';
import type { Stage } from '../interpreter/reenactment/playback.js';
import { never } from '../interpreter/reenactment/reenactment.js';
import type { MemoryScheduler } from './scheduler.js';

export function memoryStage(scheduler: MemoryScheduler): Stage {
  return {
    async still() {
      // A cancelled scope takes a turn of its own to end.
      await nextTurn();
      await nextTurn();
    },
    untilCancelled: (promise) => untilAborted(promise, scheduler.signal),
  };
}

/** The part of `Effects` that needs no world. */
export function scopeEffects(
  scheduler: MemoryScheduler,
): Pick<
  Effects,
  | 'observers'
  | 'decide'
  | 'overrun'
  | 'awaited'
  | 'shielded'
  | 'now'
  | 'cancellable'
  | 'cancellation'
  | 'extension'
  | 'beforeNode'
  | 'beforeCall'
  | 'isIdle'
> {
  return {
    observers: [],
    decide: (_flag, live) => live,
    overrun: () => undefined,
    awaited: (work) => scheduler.awaited(work, false),
    shielded: (work) => scheduler.awaited(work, true),
    now: () => scheduler.now(),
    cancellable: (work) => scheduler.cancellable(work),
    cancellation: () => scheduler.cancellation(),
    extension: () => Promise.resolve({}),
    beforeNode: () => undefined,
    beforeCall: () => undefined,
    isIdle: () => true,
  };
}

/** No call ever ends, and no time passes. */
export function silentEffects(scheduler: MemoryScheduler, tools: ReadonlyMap<string, unknown>): Effects {
  return {
    ...scopeEffects(scheduler),
    ledger: {
      toolNamed: (name) => tools.get(name) as ActivityTool | undefined,
      recall: never,
      verify: never,
      undo: never,
      recordUndone: never,
    },
    journal: () => undefined,
    wantsToSuspend: () => false,
    sleep: never,
    awaitDeadline: never,
    callModel: never,
    callTool: never,
    callAgent: never,
    requestApproval: never,
    ask: never,
    nextMessage: never,
    nextEvent: never,
    publish: never,
  };
}

/** Messages are copied, as signals are, so that a sub-agent shares no entry with its parent. */
export function memoryParentLink(account: ChildCall['account']): ParentLink {
  const serve = async (message: ParentMessage): Promise<never> =>
    structuredClone(await account.serve(structuredClone(message), () => undefined)) as never;
  return { ask: serve, tell: (message) => void serve(message) };
}
