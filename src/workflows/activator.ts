// All that a workflow takes from the SDK's private state. Check it on every upgrade, with host/sdk-internals.ts.
import { framesOf } from '../core/blame.js';
import { GUARDED_RUN, type GuardedRun } from '../format/thread-link.js';

type Activator = Record<symbol, GuardedRun> & {
  knownPresentPatches: ReadonlySet<string>;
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
