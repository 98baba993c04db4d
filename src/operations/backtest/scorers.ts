// A scorer says how good one side of a case is. These are the ready ones.
import type { Awaitable } from '../../core/json.js';
import type { ModelId } from '../../prompt/messages.js';
import { digest } from './changes.js';
import type { BacktestRun } from './report.js';

/** One side of a case, as a scorer gets it. A side that has failed or left the record scores 0, and no scorer is asked. */
export interface ScoredRun<In = unknown, Out = unknown, Expected = Out> extends BacktestRun<Out> {
  id: string;
  input: In;
  /** What a case with no history gives. */
  expected?: Expected;
  /** The run as it happened, for a case that has a history. */
  recorded?: BacktestRun<Out>;
  /** Whether a model finds that the exhibit meets the task. The call counts in the back-test's spend. */
  judge(request: { model: ModelId; task: string; exhibit: unknown }): Promise<boolean>;
}

/** From 0 to 1, where higher is better. `true` is 1. */
export type Scorer<In = unknown, Out = unknown, Expected = Out> = (
  run: ScoredRun<In, Out, Expected>,
) => Awaitable<number | boolean>;

/** Whether the output is what is expected, or else what was recorded. `pick` narrows both to the part that matters. */
export function scoreEquality<Out>(pick: (output: Out) => unknown = (output) => output): Scorer<unknown, Out> {
  return ({ output, expected, recorded }) => {
    const wanted = expected === undefined ? recorded?.output : expected;
    if (wanted === undefined || output === undefined) return wanted === output;
    return digest(pick(output)) === digest(pick(wanted));
  };
}

/** A tool's name, or that with its exact arguments. */
export type WantedCall = string | { tool: string; args: unknown };

/** Whether the run made these tool calls in this order, among any others, and called none of the tools in `never`. */
export function scoreCalls<In = unknown, Out = unknown, Expected = Out>(
  wanted: readonly WantedCall[] | ((run: ScoredRun<In, Out, Expected>) => readonly WantedCall[]),
  { never = [] }: { never?: readonly string[] } = {},
): Scorer<In, Out, Expected> {
  return (run) => {
    const made = run.calls.filter(({ kind }) => kind === 'read' || kind === 'write');
    const left = [...(typeof wanted === 'function' ? wanted(run) : wanted)];
    for (const { name, args } of made) {
      const [next] = left;
      if (typeof next === 'object' ? next.tool === name && digest(next.args) === digest(args) : next === name)
        left.shift();
    }
    return left.length === 0 && !made.some(({ name }) => never.includes(name));
  };
}

/** Whether a model finds that the run meets `task`. It is shown the input, the writes, the replies and the output. */
export function scoreWithJudge({ model, task }: { model: ModelId; task: string }): Scorer {
  return (run) => {
    const { input, expected, writes, replies, output } = run;
    return run.judge({ model, task, exhibit: { input, expected, writes, replies, output } });
  };
}
