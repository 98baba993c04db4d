// Runs histories through an app's code, with no server, model or tool.
import inspector from 'node:inspector';
import type { LoadedDataConverter } from '@temporalio/common';
import {
  ReplayError,
  Worker,
  type ReplayResult,
  type ReplayWorkerOptions,
  type WorkerOptions,
} from '@temporalio/worker';
import { bundleApp, bundleOptionsOf } from '../../app/bundle.js';
import { guardWorkflowThreads } from '../../app/guarded-threads.js';
import { loadApp, type App } from '../../app/load-app.js';
import { runSignals } from '../../app/run-signals.js';
import { workerSettings } from '../../app/worker-settings.js';
import { REPLAY_SINK, type Observation } from '../../format/observations.js';
import { ownModule } from '../../host/own-files.js';
import { loadDataConverter } from '../../host/sdk-internals.js';
import type { HistoryEvent } from '../../record/histories.js';
import type { Segment } from '../../record/segment.js';

/** `task` is the event that completes the workflow task in which it was seen. */
export type Seen = Observation & { task: number };

export interface Trace {
  readonly seen: readonly Seen[];
  /** Why Temporal would not let this code carry the run on. */
  readonly refusal?: string;
  /** A workflow task failed, so its commands are missing for that reason alone. */
  readonly hasFailedTask: boolean;
}

export interface Replayer {
  readonly app: App;
  readonly converter: LoadedDataConverter;
  /** With `before`, only up to that workflow task: the code runs it, and is not held to what was recorded for it. */
  trace(segment: Segment, before?: number): Promise<Trace>;
}

const WORKFLOW_TASK_STARTED = 6;
const WORKFLOW_TASK_SCHEDULED = 5;

/** A replay needs a workflow task that has started. A run that no worker has touched is given one. */
function withFirstTask(events: readonly HistoryEvent[]): HistoryEvent[] {
  const { eventTime } = events[0] ?? {};
  const made = [
    { eventId: 2, eventType: WORKFLOW_TASK_SCHEDULED, eventTime, workflowTaskScheduledEventAttributes: {} },
    {
      eventId: 3,
      eventType: WORKFLOW_TASK_STARTED,
      eventTime,
      workflowTaskStartedEventAttributes: { scheduledEventId: 2 },
    },
  ];
  return [...events.slice(0, 1), ...(made as unknown as HistoryEvent[])];
}

function eventsToReplay({ events, tasks, end }: Segment, before: number): HistoryEvent[] {
  if (tasks.length === 0) return withFirstTask(events);
  if (before < Infinity) return events.filter((event) => Number(event.eventId) < before);
  if (end && end.status !== 'terminated' && end.status !== 'timedOut') return [...events];
  // What came after the last completed task has not been seen by any code, unless a worker is failing on it.
  const lastTask = tasks.at(-1)?.eventId ?? 0;
  const next = events.findIndex((event, index) => index >= lastTask && event.workflowTaskScheduledEventAttributes);
  if (next >= 0) return events.slice(0, next);
  return end ? events.slice(0, -1) : [...events];
}

/** For a failed task the SDK gives its core's dump of the failure, in which the first message is the one to read. */
function refusalOf(error: Error): string {
  const quoted = error instanceof ReplayError && /\bmessage: "((?:[^"\\]|\\.)*)"/.exec(error.message)?.[1];
  return quoted ? `a workflow task that fails: ${quoted.replaceAll('\\"', '"')}` : error.message;
}

interface Replay {
  readonly workflowId: string;
  readonly history: { events: HistoryEvent[] };
  readonly seen: Seen[];
}

/** One worker, which takes the next of `waiting` each time that it is asked for a result. */
async function* replayInTurn(
  app: App,
  settings: ReturnType<typeof workerSettings>,
  waiting: Replay[],
): AsyncGenerator<ReplayResult, void> {
  guardWorkflowThreads();
  const bundling = bundleOptionsOf({ ...settings, telemetry: undefined, hooks: undefined });
  const workflowBundle = await bundleApp(app, {
    ...bundling,
    workflowInterceptorModules: [...(bundling.workflowInterceptorModules ?? []), ownModule('workflows/replay-probe')],
  });

  let current: Replay | undefined;
  function* histories(): Generator<Replay> {
    while ((current = waiting.shift())) yield current;
  }
  const observe = ({ historyLength }: { historyLength: number }, observation: Observation): void =>
    void current?.seen.push({ ...observation, task: historyLength + 1 });
  const probe = { [REPLAY_SINK]: { observe: { fn: observe, callDuringReplay: true } } };
  const options: ReplayWorkerOptions & Pick<WorkerOptions, 'debugMode'> = {
    workflowBundle,
    dataConverter: settings.dataConverter,
    sinks: { ...settings.sinks, ...runSignals().sinks, ...probe },
    // The SDK's default is the main thread, where breakpoints hold but nothing stops a node that never returns.
    debugMode: inspector.url() !== undefined,
  };
  yield* Worker.runReplayHistories(options, histories());
}

/** The worker starts with the first history, and serves them all: it takes longer to start than most take to replay. */
export async function withReplayer<T>(appOrFolder: App | string, work: (replayer: Replayer) => Promise<T>): Promise<T> {
  const app = typeof appOrFolder === 'string' ? await loadApp(appOrFolder) : appOrFolder;
  const settings = workerSettings(app.config, {});
  const waiting: Replay[] = [];
  const results = replayInTurn(app, settings, waiting);

  async function trace(segment: Segment, before = Infinity): Promise<Trace> {
    const seen: Seen[] = [];
    waiting.push({ workflowId: segment.workflowId, history: { events: eventsToReplay(segment, before) }, seen });
    const result = await results.next();
    if (result.done) throw new Error('The worker that replays histories has stopped');
    const { error } = result.value;
    return { seen, refusal: error && refusalOf(error), hasFailedTask: error instanceof ReplayError };
  }

  try {
    return await work({ app, converter: loadDataConverter(settings.dataConverter), trace });
  } finally {
    await results.return();
  }
}
