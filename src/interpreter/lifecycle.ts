// The limits around a run's work, which hold on Temporal and in memory alike.
import { blame } from '../core/blame.js';
import { formatDuration, optionalMilliseconds } from '../core/duration.js';
import { AgentError, unwrap, type Result } from '../core/failure.js';
import type { Json } from '../core/json.js';
import { withinSize } from '../core/text.js';
import { encodePayload } from '../core/values.js';
import { MAX_PAYLOAD_BYTES } from '../format/limits.js';
import type { ChildCall } from './effects.js';
import { undoCarriedSaga } from './ledger/saga.js';
import type { Run } from './run.js';

function timeoutOf({ agent }: Run): number | undefined {
  return optionalMilliseconds(agent.timeout, "The agent's timeout");
}

/** When the agent's timeout ends, for a run that starts now. */
export function firstDeadline(run: Run): number | undefined {
  const timeoutMs = timeoutOf(run);
  return timeoutMs === undefined ? undefined : run.effects.now() + timeoutMs;
}

/** Resolves with the failure once the deadline has passed and `resume` has granted no more. */
async function expiry(run: Run, deadline: number): Promise<AgentError> {
  const { effects, allowance } = run;
  const extra = (): number => allowance.extension.timeoutMs ?? 0;
  const position = (): string => run.position()[0] ?? run.agent.strategy.name;
  do {
    await effects.awaitDeadline(Math.max(1, deadline + extra() - effects.now()));
    await allowance.refresh('timeoutMs', position());
  } while (deadline + extra() > effects.now());
  const allowed = formatDuration((timeoutOf(run) ?? 0) + extra());
  const message = `The run did not end within ${allowed}. Raise the agent's timeout, or resume the run with more time.`;
  return new AgentError('TimedOut', message, { node: position() });
}

/** Cancels the work at the deadline, or when `otherLimit` resolves, and then fails with that reason. */
export async function withinLimits<T>(
  run: Run,
  deadline: number | undefined,
  work: () => Promise<T>,
  otherLimit?: () => Promise<AgentError>,
): Promise<T> {
  const working = run.effects.cancellable(work);
  let stopped: AgentError | undefined;
  function stop(reason: AgentError): void {
    stopped ??= reason;
    working.cancel();
  }
  // These waits are rejected when the run is cancelled, which reaches the work by itself.
  if (deadline !== undefined) expiry(run, deadline).then(stop, () => undefined);
  otherLimit?.().then(stop, () => undefined);
  try {
    return await working.result;
  } catch (thrown) {
    const reason = run.effects.cancellation() ?? stopped ?? blame(thrown);
    throw run.carriedSaga ? await undoCarriedSaga(run, run.carriedSaga, reason) : reason;
  }
}

export function storedOutput(output: unknown): Json {
  const what = "The agent's output";
  const remedy = 'Store it with a tool, and return a reference.';
  return unwrap(withinSize(encodePayload(output, what), MAX_PAYLOAD_BYTES, what, remedy));
}

export function checkChildInput({ agent, input }: ChildCall): Result<Json> {
  return withinSize(input, MAX_PAYLOAD_BYTES, `The input of agent "${agent.name}"`, 'Pass a reference to the data.');
}
