// For a thread that runs workflows. The SDK enters the sandbox three times or more in an activation, each time under a
// time limit, and for each limit Node starts a thread of its own. One limit around them all saves two of those.
import { createContext, Script, type RunningScriptOptions } from 'node:vm';

const runInContext = Reflect.get(Script.prototype, 'runInContext');
const caller = new Script('work()');
const outside = createContext();
let isWatched = false;

Script.prototype.runInContext = function (context, options?: RunningScriptOptions): unknown {
  return runInContext.call(this, context, isWatched ? { ...options, timeout: undefined } : options);
};

/** Cuts off what `work` does before it returns, with Node's `ERR_SCRIPT_EXECUTION_TIMEOUT`. */
export function underWatchdog<T>(timeout: number, work: () => T): T {
  outside.work = work;
  isWatched = true;
  try {
    return runInContext.call(caller, outside, { timeout }) as T;
  } finally {
    isWatched = false;
    outside.work = undefined;
  }
}
