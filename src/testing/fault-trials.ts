// What one run under a fault showed, and what is wrong with that.
import { isDeepStrictEqual } from 'node:util';
import { describeFailure, type Result } from '../core/failure.js';
import { preview, toJsonText } from '../core/text.js';
import type { LedgerEntry } from '../core/tool.js';
import type { Boundary, Crash, ToolExecution } from './crash-injector.js';

/** What is done to a run. */
export type Fault = Crash | { kind: 'continueAsNew' } | { kind: 'none' };

/** One run of the agent. */
export interface Trial<Out> {
  fault: Fault;
  outcome: Result<Out>;
  /** Each execution of an `idempotent` or `once` tool, retries included. */
  executions: ToolExecution[];
  /** What the `effects` option gave after the run. */
  effects: unknown;
  /** The crash hit a `once` tool. Its result was then `OutcomeUnknown`, so the run may rightly end otherwise. */
  outcomeUnknown: boolean;
}

/** A run that was cancelled as one of its activities began. */
export interface CancelTrial<Out> extends Pick<Trial<Out>, 'outcome' | 'executions' | 'effects'> {
  at: Boundary;
  ledger: LedgerEntry[];
  /** The entries that a saga put to a person. */
  asked: string[];
}

/** What is wrong after a cancel in any agent. An effect that stands outside a saga is not. */
export function problemsAfterCancel(
  baseline: Trial<unknown>,
  { executions }: CancelTrial<unknown>,
  notUndone: readonly LedgerEntry[],
): string[] {
  const once = (all: readonly ToolExecution[]): ToolExecution[] => all.filter(({ effect }) => effect === 'once');
  const expected = countCalls(once(baseline.executions));
  const repeated = [...countCalls(once(executions))].filter(([call, count]) => count > (expected.get(call) ?? count));
  return [
    ...repeated.map(([call, count]) => `calls of ${call} were ${count}, not ${expected.get(call)}`),
    ...notUndone.map(({ tool, args }) => `a saga could not undo ${tool}(${toJsonText(args)})`),
  ];
}

export function describeFault(fault: Fault): string {
  if (fault.kind === 'none') return 'With no fault';
  if (fault.kind === 'continueAsNew') return 'With continue-as-new at every node';
  return `With a crash ${fault.when} call ${fault.ordinal} of ${fault.activity} at ${fault.node || fault.agent}`;
}

function describeOutcome(outcome: Result<unknown>): string {
  return outcome.ok ? preview(outcome.value) : describeFailure(outcome.error);
}

/** A failure's message may hold ids and times. */
function comparable(outcome: Result<unknown>): unknown {
  return outcome.ok ? outcome : [outcome.error.code, outcome.error.node];
}

/** How many calls there were of each tool with the same arguments. Attempts under one key are one call. */
function countCalls(executions: readonly ToolExecution[]): Map<string, number> {
  const counts = new Map<string, number>();
  for (const { tool, args } of new Map(executions.map((one) => [one.idempotencyKey, one])).values()) {
    const call = `${tool}(${toJsonText(args)})`;
    counts.set(call, (counts.get(call) ?? 0) + 1);
  }
  return counts;
}

function callDifferences(baseline: Trial<unknown>, trial: Trial<unknown>): string[] {
  const counted = ({ executions }: Trial<unknown>): Map<string, number> =>
    countCalls(executions.filter(({ effect }) => effect === 'once' || !trial.outcomeUnknown));
  const [expected, found] = [counted(baseline), counted(trial)];
  return [...new Set([...expected.keys(), ...found.keys()])].flatMap((call) => {
    const [before, now] = [expected.get(call) ?? 0, found.get(call) ?? 0];
    // After an unknown outcome a run may do less, or something else. It may not do the same again.
    const wrong = trial.outcomeUnknown ? before > 0 && now > before : now !== before;
    return wrong ? [`calls of ${call} were ${now}, not ${before}`] : [];
  });
}

/** Each way in which a trial differs from the undisturbed run, and should not. */
export function differences(baseline: Trial<unknown>, trial: Trial<unknown>): string[] {
  const found = callDifferences(baseline, trial);
  if (trial.outcomeUnknown) return found;
  if (!isDeepStrictEqual(comparable(trial.outcome), comparable(baseline.outcome)))
    found.push(`the outcome was ${describeOutcome(trial.outcome)}, not ${describeOutcome(baseline.outcome)}`);
  if (!isDeepStrictEqual(trial.effects, baseline.effects))
    found.push(`the effects were ${preview(trial.effects)}, not ${preview(baseline.effects)}`);
  return found;
}
