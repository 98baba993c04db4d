// Node ends a process for a rejection that nothing awaits. One that a call left behind is logged instead.
import { asyncLocalStorage, Context } from '@temporalio/activity';
import { messageOf } from '../core/failure.js';
import type { RequestInput, UndoInput } from '../format/calls.js';

type Activity = (input: never) => Promise<unknown>;

/** The inputs of Polder's own activities. A host's activities have contexts too. */
const inputs = new WeakMap<Context, Partial<UndoInput & RequestInput> | undefined>();

function culpritOf(context: Context): string {
  const { tool, request } = inputs.get(context) ?? {};
  return tool ?? (request?.kind === 'approval' ? request.call.name : context.info.activityType);
}

/** Node calls this in the async context in which the promise was made. */
function onRejection(reason: unknown): void {
  const context = asyncLocalStorage.getStore();
  if (context && inputs.has(context)) {
    context.log.error(
      `"${culpritOf(context)}" left behind a promise that was rejected: ${messageOf(reason)}. Await it, or give it a catch.`,
      { error: reason },
    );
    return;
  }
  if (process.listenerCount('unhandledRejection') > 1) return;
  // A listener switches off what Node would have done, so Node gets the host's rejection again with none.
  process.off('unhandledRejection', onRejection);
  // eslint-disable-next-line @typescript-eslint/prefer-promise-reject-errors -- whatever it was rejected with
  void Promise.reject(reason);
  setImmediate(listen);
}

function listen(): void {
  if (!process.listeners('unhandledRejection').includes(onRejection)) process.on('unhandledRejection', onRejection);
}

/** The listener stays when the worker stops, since such a promise can outlive it. */
export function loggingRejections(activities: Record<string, Activity>): Record<string, Activity> {
  listen();
  function marked(run: Activity): Activity {
    return (input) => {
      inputs.set(Context.current(), input);
      return run(input);
    };
  }
  return Object.fromEntries(Object.entries(activities).map(([type, run]) => [type, marked(run)]));
}
