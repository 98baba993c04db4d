// All that a workflow takes from the SDK's private state. Check it on every upgrade, with host/sdk-internals.ts.
import { framesOf } from '../core/blame.js';
import { GUARDED_RUN, type GuardedRun } from '../format/thread-link.js';

type Activator = Record<symbol, GuardedRun> & {
  knownPresentPatches: ReadonlySet<string>;
  now: number;
  random: () => number;
  workflowTaskError?: unknown;
  getStackTraces: () => { formatted: string; structured: object[] }[];
};

function activator(): Activator {
  return (globalThis as unknown as { __TEMPORAL_ACTIVATOR__: Activator }).__TEMPORAL_ACTIVATOR__;
}

export function showToThread(run: GuardedRun): void {
  activator()[Symbol.for(GUARDED_RUN)] = run;
}

/** The patches that a replay has met, up to the end of its current task. To ask `patched` would issue a command. */
export function recordedPatches(): ReadonlySet<string> {
  return activator().knownPresentPatches;
}

/** Whatever an agent throws fails its run, so this is its one way to fail only the task. */
export function failTask(error: Error): void {
  activator().workflowTaskError ??= error;
}

/** Answers the `__stack_trace` query, which is the Call Stack in Temporal UI. */
export function answerStackQuery(stacks: () => string[]): void {
  activator().getStackTraces = () =>
    stacks().map((formatted) => ({
      formatted,
      structured: framesOf(formatted).map(({ file, line }) => ({ file_path: file, line: Number(line) })),
    }));
}

/** Gives `Date` and `Math.random` other sources, until the function that it returns is called. */
export function standInForChance(now: () => number, random: () => number): () => void {
  const own = activator();
  const real = { now: own.now, random: own.random };
  // The SDK sets both from the history, also meanwhile.
  Object.defineProperties(own, {
    now: { configurable: true, get: now, set: (value: number) => void (real.now = value) },
    random: { configurable: true, get: () => random, set: (value: () => number) => void (real.random = value) },
  });
  return () => {
    for (const [name, value] of Object.entries(real))
      Object.defineProperty(own, name, { configurable: true, writable: true, value });
  };
}
