// One Temporal run of an agent, from its arguments to its result, failure or continuation.
import {
  allHandlersFinished,
  CancellationScope,
  condition,
  continueAsNew,
  sleep,
  workflowInfo,
} from '@temporalio/workflow';
import { formatDuration, optionalMilliseconds } from '../core/duration.js';
import { AgentError } from '../core/failure.js';
import { jsonBytes, type Json } from '../core/json.js';
import { overLimit } from '../core/text.js';
import { decodeValue, encodePayload } from '../core/values.js';
import { MAX_PAYLOAD_BYTES } from '../format/limits.js';
import { FORMAT } from '../format/names.js';
import type { Continuation, StartOptions } from '../format/workflow.js';
import type { AgentDefinition } from '../graph/agent-definition.js';
import { blame } from '../interpreter/blame.js';
import { createRun, runAgent, type RunStart } from '../interpreter/run-agent.js';
import type { Run } from '../interpreter/run.js';
import { restoreTranscripts } from '../interpreter/saved-state.js';
import { withinPayloadLimit } from './carry-over.js';
import { createWorld, type TemporalWorld } from './effects.js';
import { currentCancellation, runFailure } from './failures.js';
import { historyIsFull, historyTooLarge } from './history-room.js';
import { acceptInterrupts } from './interrupts.js';
import { publishStatus } from './status.js';

type Ending = { output: Json } | { state: Continuation['state'] };

async function restore({ state: saved }: Continuation, { carryOver, writer }: TemporalWorld): Promise<RunStart> {
  const state = await carryOver.load(saved);
  const transcripts = restoreTranscripts(state.links);
  for (const transcript of transcripts) writer.noteTranscript(transcript);
  return { state, transcripts };
}

async function work(run: Run, world: TemporalWorld, input: unknown, continued?: Continuation): Promise<Ending> {
  const end = await runAgent(run, continued ? await restore(continued, world) : { input: decodeValue(input) });
  if ('state' in end) return { state: await world.carryOver.save(end.state) };
  const output = encodePayload(end.output, "The agent's output");
  const bytes = jsonBytes(output);
  if (bytes <= MAX_PAYLOAD_BYTES) return { output };
  throw new AgentError(
    'PayloadTooLarge',
    `${overLimit("The agent's output", bytes, MAX_PAYLOAD_BYTES)} Store it with a tool, and return a reference.`,
  );
}

/** Resolves with the failure once the deadline has passed and `resume` has granted no more. */
async function expiry(run: Run, deadline: number, timeoutMs: number): Promise<AgentError> {
  const extra = (): number => run.allowance.extension.timeoutMs ?? 0;
  const position = (): string => run.position()[0] ?? run.agent.strategy.name;
  do {
    await sleep(Math.max(1, deadline + extra() - Date.now()), { summary: "the agent's timeout" });
    await run.allowance.refresh('timeoutMs', position());
  } while (deadline + extra() > Date.now());
  const message = `The run did not end within ${formatDuration(timeoutMs + extra())}. Raise the agent's timeout, or resume the run with more time.`;
  return new AgentError('TimedOut', message, { node: position() });
}

async function withinLimits(
  run: Run,
  deadline: number | undefined,
  timeoutMs: number,
  body: () => Promise<Ending>,
): Promise<Ending> {
  const working = run.effects.cancellable(body);
  let stopped: AgentError | undefined;
  const stopWith = (failure: Promise<AgentError>): void =>
    void failure.then(
      (error) => {
        stopped ??= error;
        working.cancel();
      },
      () => undefined,
    );
  if (deadline !== undefined) stopWith(expiry(run, deadline, timeoutMs));
  stopWith(condition(historyIsFull).then(() => historyTooLarge(run.position()[0])));
  try {
    return await working.result;
  } catch (thrown) {
    throw currentCancellation() ?? runFailure(stopped ?? blame(thrown), run.usage);
  }
}

export async function agentWorkflow(agent: AgentDefinition, input: unknown, options: StartOptions): Promise<unknown> {
  const { continued, parent, model, format = FORMAT } = options;
  if (format > FORMAT) {
    const message = `The run has format ${format}, and this worker's Polder reads up to ${FORMAT}. Upgrade the worker, and resume the run.`;
    throw runFailure(new AgentError('UnsupportedFormat', message));
  }
  const scope = parent?.scope ?? workflowInfo().firstExecutionRunId;
  const world = createWorld(scope, options);
  const run = createRun(agent, world.effects, {
    scope,
    model,
    budget: parent?.budget,
    extension: continued?.extension,
  });
  publishStatus(run, world);
  for (const observer of world.effects.observers) observer.runStarted?.(() => run.usage);
  acceptInterrupts(run);

  const timeoutMs = optionalMilliseconds(agent.timeout, "The agent's timeout");
  const deadline = continued ? continued.deadline : timeoutMs === undefined ? undefined : Date.now() + timeoutMs;
  let ending: Ending | undefined;
  try {
    ending = await withinLimits(run, deadline, timeoutMs ?? 0, () => work(run, world, input, continued));
  } finally {
    await world.dispatcher.prepareToEnd();
    await CancellationScope.nonCancellable(() => condition(allHandlersFinished));
    if (!ending || 'output' in ending) world.inbox.recordUnread();
    world.journal.writeMemo(run.usage);
  }
  if ('output' in ending) return parent ? { output: ending.output, usage: run.usage } : ending.output;

  // A request to cancel does not pass to the next run.
  run.throwIfCancelled();
  // Nothing is awaited from here on, so no message or answer can arrive after it was saved.
  const next: Continuation = {
    state: ending.state,
    seq: world.journal.seq,
    deadline,
    extension: run.allowance.extension,
    inbox: world.inbox.save(),
    requests: world.requests.save(),
  };
  return continueAsNew(null, {
    ...options,
    format: FORMAT,
    resumed: world.dispatcher.resumed,
    continued: withinPayloadLimit(next),
  } satisfies StartOptions);
}
