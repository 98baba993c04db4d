// One segment of a run on Temporal, from its arguments to its result, failure or continuation.
import {
  allHandlersFinished,
  ApplicationFailure,
  CancellationScope,
  condition,
  makeContinueAsNewFunc,
  defineUpdate,
  setHandler,
  workflowInfo,
} from '@temporalio/workflow';
import { blame } from '../core/blame.js';
import { AgentError } from '../core/failure.js';
import type { Json } from '../core/json.js';
import { decodeValue } from '../core/values.js';
import { FLAG } from '../format/flags.js';
import type { StoredEntry } from '../format/ledger.js';
import { FORMAT, UPDATE } from '../format/names.js';
import { BETWEEN_RUNS } from '../format/people.js';
import type { Opening } from '../format/recording.js';
import { startDigest, startMemo, type Continuation, type StartOptions } from '../format/workflow.js';
import type { AgentDefinition } from '../graph/agent-definition.js';
import { firstDeadline, storedOutput, withinLimits } from '../interpreter/lifecycle.js';
import { undoCarriedSaga } from '../interpreter/ledger/saga.js';
import { startFrom } from '../interpreter/reenactment/migration.js';
import { runAgent, type RunStart } from '../interpreter/run-agent.js';
import { Run } from '../interpreter/run.js';
import { restoreTranscripts } from '../interpreter/saved-state.js';
import { withinPayloadLimit } from './carry-over.js';
import { createWorld, type TemporalWorld } from './effects.js';
import { currentCancellation, runFailure } from './failures.js';
import { historyIsFull, historyTooLarge, refuseIdleUpdate } from './history-room.js';
import { acceptSettlements } from './ledger/settlements.js';
import { patched } from './sdk-functions.js';
import { runIdOf } from './sub-agents.js';
import { publishStatus } from './status.js';
import { TakeOver } from './take-over.js';
import { answerStackQuery } from './activator.js';
import { checkedLabels } from '../format/labels.js';
import { showInListings, indexLabels } from './listed-run.js';

type SegmentResult = { output: Json } | { state: Continuation['state'] };

function acceptInterrupts(run: Run): void {
  setHandler(defineUpdate<boolean>(UPDATE.interrupt), () => run.interrupt(), {
    // While its state is saved or loaded a turn is under way, though no node is running.
    validator() {
      if (run.active.size === 0 || run.effects.reenacting)
        throw ApplicationFailure.nonRetryable('The run is between two nodes. Send this again.', BETWEEN_RUNS);
      if (run.interrupts.size === 0) refuseIdleUpdate('No turn is running.');
    },
    description: 'Interrupts the turn that is running, and tells whether there was one.',
  });
}

function noteTranscripts(start: RunStart, { writer }: TemporalWorld): RunStart {
  for (const transcript of 'state' in start ? start.transcripts : []) writer.noteTranscript(transcript);
  return start;
}

async function restore({ state: saved, inSaga }: Continuation, world: TemporalWorld): Promise<RunStart> {
  const { carryOver } = world;
  const state = await (inSaga ? CancellationScope.nonCancellable(() => carryOver.load(saved)) : carryOver.load(saved));
  return noteTranscripts({ state, transcripts: restoreTranscripts(state.links) }, world);
}

function indexOwnLabels(
  world: TemporalWorld,
  { labels: given, continued, parent, indexed }: StartOptions,
): Promise<void> | undefined {
  const labels = checkedLabels(given);
  return labels && !indexed && !parent && !continued ? indexLabels(world, labels) : undefined;
}

/** `opening` takes the place of the arguments, in a run that has been migrated. */
async function work(
  run: Run,
  world: TemporalWorld,
  { input, options, opening }: { input: unknown; options: StartOptions; opening?: Opening },
): Promise<SegmentResult> {
  const { continued } = options;
  const indexing = !opening && indexOwnLabels(world, options);
  if (indexing) await indexing;
  let start: RunStart = { input: decodeValue(input) };
  // A sub-agent's input is what its parent's new code gives it.
  if (opening)
    start = noteTranscripts(startFrom(options.parent ? { ...opening, input: input as Json } : opening), world);
  else if (continued) start = await restore(continued, world);
  const reached = await runAgent(run, start);
  if ('state' in reached) return { state: await world.carryOver.save(reached.state) };
  return { output: storedOutput(reached.output) };
}

export async function agentWorkflow(agent: AgentDefinition, input: unknown, options: StartOptions): Promise<unknown> {
  const { continued, parent, model, format = FORMAT } = options;
  if (format > FORMAT) {
    const message = `The run has format ${format}, and this worker's Polder reads up to ${FORMAT}. Upgrade the worker, and resume the run.`;
    throw runFailure(new AgentError('UnsupportedFormat', message));
  }
  const began = options.format === 2 || patched(FLAG.format2) ? 2 : 1;
  const { firstExecutionRunId, originalExecutionRunId, cronSchedule } = workflowInfo();
  // The firings of a cron workflow share their first run id, and must not share their idempotency keys.
  const ownScope = options.scope ?? (began >= 2 && cronSchedule && !continued ? originalExecutionRunId : undefined);
  const world = createWorld(options, began);
  const takeOver = TakeOver.ifDue(world, options);
  const run = new Run(agent, takeOver?.effects ?? world.effects, {
    scope: parent?.scope ?? ownScope ?? firstExecutionRunId,
    runId: runIdOf(options),
    start: options,
    parentsCaller: parent?.caller,
    format: began,
    model,
    budget: parent?.budget,
    ledger: parent?.ledger,
    extension: continued?.extension,
  });
  run.migrationSeed = continued?.migrationSeed;
  world.dispatcher.owner = () => run.owner;
  world.overrun.guard(run);
  publishStatus(run, world);
  answerStackQuery(() => run.stacks());
  for (const observer of world.effects.observers) observer.runStarted?.(() => run.usage);
  acceptInterrupts(run);
  let isClosing = false;
  acceptSettlements(run, world.dispatcher, () => isClosing);
  // After a failed reading, the next write tries again, and fails with the reason.
  const watchForResets = (): void => void world.goingBack.watch(run.ledger).catch(() => undefined);
  if (!takeOver) watchForResets();
  const entries = (): StoredEntry[] | undefined => (parent ? run.ledger.book.report() : undefined);

  let deadline = continued ? continued.deadline : firstDeadline(run);

  let ending: SegmentResult | undefined;
  async function close(): Promise<void> {
    // A clean-up may outlast the node that began it.
    if (world.dispatcher.hasAwaitedWork && !takeOver?.hasMisfit)
      await CancellationScope.nonCancellable(() => condition(() => !world.dispatcher.hasAwaitedWork));
    isClosing = true;
    await world.pacer.afterOwedPause(() => world.dispatcher.prepareToEnd());
    await CancellationScope.nonCancellable(() => condition(allHandlersFinished));
    if (!ending || 'output' in ending) world.inbox.recordUnread();
    world.journal.writeMemo(run.usage);
  }

  try {
    // Before all that can fail, since the last memo is written in any case, and its labels say whose run it is.
    showInListings(world, { labels: checkedLabels(options.labels), parent });
    const { overrun } = world;
    const otherLimit = (): Promise<AgentError> =>
      condition(() => historyIsFull() || overrun.error !== undefined).then(
        () => overrun.error ?? historyTooLarge(run.position()[0]),
      );
    const perform = (opening?: Opening): Promise<SegmentResult> => {
      deadline = opening?.deadline ?? deadline;
      return withinLimits(run, deadline, () => work(run, world, { input, options, opening }), otherLimit);
    };
    ending = await (takeOver?.run(run, {
      indexLabels: () => indexOwnLabels(world, options),
      perform,
      watchForResets,
    }) ?? perform());
  } catch (thrown) {
    throw currentCancellation() ?? runFailure(blame(thrown), run.usage, entries());
  } finally {
    await close();
  }
  if ('output' in ending)
    return parent ? { output: ending.output, usage: run.usage, ledger: entries() } : ending.output;

  // A request to cancel does not pass to the next run.
  const cancellation = world.effects.cancellation();
  if (cancellation && run.carriedSaga) {
    isClosing = false;
    await undoCarriedSaga(run, run.carriedSaga, cancellation).finally(close);
  }
  run.throwIfCancelled();
  // Nothing is awaited from here on, so no message or answer can arrive after it was saved.
  const next: Continuation = {
    state: ending.state,
    inSaga: run.carriedSaga && true,
    seq: world.journal.seq,
    deadline,
    extension: run.allowance.extension,
    inbox: world.inbox.save(),
    requests: world.requests.save(),
    migrationSeed: run.migrationSeed,
  };
  // Without a memo it gets the one that this segment started with, and a plain client gave that no labels.
  const memo = options.labels && { ...workflowInfo().memo, ...startMemo(options.labels) };
  return makeContinueAsNewFunc({ memo })(null, {
    ...options,
    format: FORMAT,
    scope: ownScope,
    storage: undefined,
    attachments: undefined,
    startedWith: continued || parent ? options.startedWith : startDigest(agent.name, input, options),
    resumed: world.dispatcher.resumed,
    reenacts: undefined,
    continued: withinPayloadLimit(next),
  } satisfies StartOptions);
}
