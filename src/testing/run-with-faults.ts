import { randomUUID } from 'node:crypto';
import { setTimeout as delay } from 'node:timers/promises';
import { RunFailedError, type Run } from '../client/run.js';
import { formatDuration, toMilliseconds, type Duration } from '../core/duration.js';
import { AgentError, failed, type Result } from '../core/failure.js';
import type { Awaitable } from '../core/json.js';
import { encodePayload } from '../core/values.js';
import type { Decision, HumanRequest } from '../format/people.js';
import type { StartOptions } from '../format/workflow.js';
import type { Agent } from '../graph/agent-definition.js';
import { entryAskedAbout } from '../interpreter/ledger/saga.js';
import type { ModelGateway } from '../models/gateway.js';
import { crashInterceptor, WorkerLog, type Boundary } from './crash-injector.js';
import {
  describeFault,
  differences,
  problemsAfterCancel,
  type CancelTrial,
  type Fault,
  type Trial,
} from './fault-trials.js';
import { startTestApp, type TestApp, type TestAppOptions } from './test-app.js';
import { startValues, type RunOptions } from '../client/run-options.js';
import type { PlayedEvent } from './memory-effects.js';

/** The world in which `runWithFaults` runs an agent, again and again. */
export interface FaultOptions
  extends Omit<TestAppOptions, 'model'>, Pick<RunOptions, 'caller' | 'labels' | 'storage' | 'attachments'> {
  /** Makes the model of each run. Without it the app's own providers answer. */
  model?: () => ModelGateway;
  /** Called before each run, to reset whatever the tools change. */
  beforeEach?: () => Awaitable<void>;
  /** Called after each run, to read what the tools have changed. Every run must leave the same. */
  effects?: () => unknown;
  /** Plays the people who are asked. */
  answer?: (request: HumanRequest) => Awaitable<Decision | undefined>;
  /** Sent to each run, in order, as it starts. */
  messages?: readonly string[];
  /** Published for each run, in order, as it starts. */
  events?: readonly PlayedEvent[];
  /** For each run. The default is a minute. */
  timeout?: Duration;
}

/** What `runWithFaults` found. */
export interface FaultReport<Out> {
  /** One line for each difference that a fault made. Empty if the agent survives them all. */
  problems: string[];
  /** The undisturbed run. */
  baseline: Trial<Out>;
  trials: Trial<Out>[];
  /** One for each activity of the undisturbed run. */
  cancels: CancelTrial<Out>[];
}

const POLL_MS = 50;

function decide(run: Run<unknown>, id: string, decision: Decision): Promise<void> {
  if (decision.action === 'answer') return run.answer(id, decision.value, decision);
  if (decision.action === 'approve') return run.approve(id, decision);
  return run[decision.action](id, decision.reason, decision);
}

/** Resolves once `over` is aborted. */
async function playPeople(
  run: Run<unknown>,
  { answer, messages = [] }: FaultOptions,
  over: AbortSignal,
): Promise<void> {
  const tooLate = (error: unknown): void => {
    if (!(error instanceof AgentError && ['RunClosed', 'AlreadyAnswered'].includes(error.code))) throw error;
  };
  for (const text of messages) await run.send(text).catch(tooLate);
  for (const seen = new Set<string>(); !over.aborted; await delay(POLL_MS)) {
    for (const request of answer ? await run.pending() : []) {
      if (seen.has(request.id)) continue;
      seen.add(request.id);
      const decision = await answer?.(request);
      if (decision) await decide(run, request.id, decision).catch(tooLate);
    }
  }
}

/** Undefined if the run did not end in time. */
async function resultOf<Out>(
  run: Run<Out>,
  options: FaultOptions,
  timeoutMs: number,
): Promise<Result<Out> | undefined> {
  const over = new AbortController();
  const ended = run.result().then(
    (value): Result<Out> => ({ ok: true, value }),
    (error: unknown): Result<Out> => {
      if (error instanceof RunFailedError) return { ok: false, error: error.failure };
      throw error;
    },
  );
  const people = playPeople(run, options, over.signal).then(() => undefined);
  let outcome: Result<Out> | undefined;
  try {
    outcome = await Promise.race([ended, people, delay(timeoutMs, undefined, { signal: over.signal })]);
    return outcome;
  } finally {
    over.abort();
    if (!outcome) await run.handle.terminate('runWithFaults gave up on it').catch(() => undefined);
    await Promise.allSettled([ended, people]);
  }
}

async function start<Out>(
  { client, taskQueue }: TestApp,
  name: string,
  input: unknown,
  fault: Fault,
  given: FaultOptions,
): Promise<Run<Out>> {
  const workflowId = `${name}-${randomUUID()}`;
  const options: StartOptions = {
    ...startValues(given),
    indexed: true,
    alwaysContinueAsNew: fault.kind === 'continueAsNew',
  };
  for (const { topic, value, key = workflowId } of given.events ?? []) await client.publish(topic, value, { key });
  const args = [encodePayload(input, "The agent's input"), options];
  await client.client.workflow.start(name, { workflowId, taskQueue, args });
  return client.get(workflowId);
}

/**
 * Runs an agent on a real server: undisturbed, with continue-as-new at every node, with a crash
 * before and after each activity in turn, and with a cancel at each. The worker keeps no run in memory, so each step is a replay.
 */
export async function runWithFaults<In, Out>(
  agent: Agent<In, Out>,
  input: NoInfer<In>,
  options: FaultOptions,
): Promise<FaultReport<Out>> {
  const timeoutMs = toMilliseconds(options.timeout ?? '1 minute', 'The timeout');
  const stuck = `the run did not end within ${formatDuration(timeoutMs)}`;
  const problems: string[] = [];
  let workerLog = new WorkerLog();
  let model: ModelGateway;
  const { interceptors } = options.worker ?? {};
  const app = await startTestApp({
    ...options,
    model: options.model && { complete: (request, attempt) => model.complete(request, attempt) },
    worker: {
      maxCachedWorkflows: 0,
      // Such a run would otherwise wait for a fixed worker.
      workflowFailureErrorTypes: { '*': ['NondeterminismError'] },
      ...options.worker,
      interceptors: {
        ...interceptors,
        activity: [crashInterceptor(() => workerLog), ...(interceptors?.activity ?? [])],
      },
    },
  });

  async function trial(fault: Fault, baseline?: Trial<Out>): Promise<Trial<Out>> {
    await options.beforeEach?.();
    workerLog = new WorkerLog(fault.kind === 'crash' ? fault : undefined);
    if (options.model) model = options.model();
    const outcome = await resultOf(await start<Out>(app, agent.name, input, fault, options), options, timeoutMs);
    if (!outcome && !baseline) {
      throw new AgentError(
        'TimedOut',
        `With no fault, ${stuck}. Give runWithFaults "answer", "messages" or a longer "timeout".`,
      );
    }
    const ended: Trial<Out> = {
      fault,
      outcome: outcome ?? failed('TimedOut', stuck),
      executions: workerLog.executions,
      effects: structuredClone(await options.effects?.()),
      outcomeUnknown: workerLog.crashed?.effect === 'once',
    };
    const found = outcome ? differences(baseline ?? ended, ended) : [stuck];
    if (fault.kind === 'crash' && !workerLog.crashed) found.push('the run never made that call');
    problems.push(...found.map((problem) => `${describeFault(fault)}, ${problem}.`));
    return ended;
  }

  async function cancelTrial(at: Boundary, baseline: Trial<Out>): Promise<CancelTrial<Out>> {
    await options.beforeEach?.();
    const cancel = (): Promise<void> => started.then((run) => run.cancel());
    workerLog = new WorkerLog({ ...at, kind: 'crash', when: 'before' }, cancel);
    if (options.model) model = options.model();
    const started = start<Out>(app, agent.name, input, { kind: 'none' }, options);
    const run = await started;
    const asked: string[] = [];
    // A saga that needs a person would wait for ever. It is told to leave the effect, which is then reported.
    const answer: FaultOptions['answer'] = (request) => {
      const entry = request.kind === 'question' ? entryAskedAbout(request.question) : undefined;
      if (!entry) return options.answer?.(request);
      asked.push(entry);
      return { action: 'answer', value: 'leave' };
    };
    const outcome = await resultOf(run, { ...options, answer }, timeoutMs);
    const ledger = await run.ledger();
    const effects = structuredClone(await options.effects?.());
    const ended = {
      at,
      outcome: outcome ?? failed('TimedOut', stuck),
      executions: workerLog.executions,
      effects,
      ledger,
      asked,
    };
    // A `once` call that the cancel cut off is in doubt, and rightly goes to a person.
    const notUndone = ledger.filter(({ id, inDoubt, status }) => asked.includes(id) && !(inDoubt && status !== 'done'));
    const found = outcome ? problemsAfterCancel(baseline, ended, notUndone) : [stuck];
    problems.push(
      ...found.map(
        (problem) => `With a cancel at call ${at.ordinal} of ${at.activity} at ${at.node || at.agent}, ${problem}.`,
      ),
    );
    return ended;
  }

  try {
    const baseline = await trial({ kind: 'none' });
    const { boundaries } = workerLog;
    const crashes = boundaries.flatMap((boundary) =>
      (['before', 'after'] as const).map((when): Fault => ({ kind: 'crash', when, ...boundary })),
    );
    const trials: Trial<Out>[] = [];
    for (const fault of [{ kind: 'continueAsNew' } as const, ...crashes]) trials.push(await trial(fault, baseline));
    const cancels: CancelTrial<Out>[] = [];
    for (const boundary of boundaries) cancels.push(await cancelTrial(boundary, baseline));
    return { problems, baseline, trials, cancels };
  } finally {
    await app.close();
  }
}
