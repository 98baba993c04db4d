// The worker that a command runs, and its logs.
import { DefaultLogger, Runtime, type LogEntry, type LogLevel, type WorkerOptions } from '@temporalio/worker';
import { setTimeout as delay } from 'node:timers/promises';
import type { App } from '../../app/load-app.js';
import { connectedWorker, workerOptionsFor } from '../../app/worker-options.js';
import { messageOf } from '../../core/failure.js';
import { toText } from '../../core/text.js';
import type { ServerTarget } from '../../host/connect.js';
import { HAND_BACK_MS, UsageError } from '../exit.js';
import { printNote, terminalLine } from '../terminal/output.js';
import { HandBack } from './hand-back.js';

const LEVELS: readonly LogLevel[] = ['TRACE', 'DEBUG', 'INFO', 'WARN', 'ERROR'];
/** What Temporal adds to every entry, and a line can do without. */
const NOISE = /^(sdkComponent|taskToken|namespace|taskQueue|isLocal|runId|workflowRunId|workflowType|activityId)$/;
/** Temporal warns of this whenever a watcher leaves before the worker has answered it, which is no fault. */
const ABANDONED_QUERY = 'Query not found when attempting to respond to it';

let installed = false;

function levelAskedFor(): LogLevel | undefined {
  const asked = process.env.POLDER_LOG_LEVEL;
  const level = LEVELS.find((name) => name === asked?.toUpperCase());
  if (level || !asked) return level;
  throw new UsageError(`POLDER_LOG_LEVEL is "${asked}". Use one of ${LEVELS.join(', ')}.`);
}

function logLine({ level, message, meta = {} }: LogEntry): string {
  const fields = Object.entries<unknown>(meta)
    .filter(([name, value]) => value !== undefined && !NOISE.test(name))
    .map(([name, value]) => `${name}=${fieldText(value)}`);
  return terminalLine([new Date().toISOString(), level, message, ...fields].join(' '));
}

function fieldText(value: unknown): string {
  try {
    return value instanceof Error ? JSON.stringify(value.message) : toText(value);
  } catch {
    return messageOf(value);
  }
}

/**
 * Call it before anything that uses Temporal's worker. The app's own logs show from INFO, and Temporal's
 * from `temporalLevel`. The command line handles signals itself.
 */
export function installRuntime(temporalLevel: LogLevel = 'ERROR'): void {
  if (installed) return;
  installed = true;
  const asked = levelAskedFor();
  const logger = new DefaultLogger(asked ?? 'INFO', (entry) => {
    const isTemporals = ['worker', 'core'].includes(entry.meta?.sdkComponent as string);
    if (isTemporals && LEVELS.indexOf(entry.level) < LEVELS.indexOf(asked ?? temporalLevel)) return;
    if (isTemporals && !asked && entry.message === ABANDONED_QUERY) return;
    printNote(logLine(entry));
  });
  const logging = { filter: { core: asked ?? temporalLevel, other: 'ERROR' }, forward: {} } as const;
  try {
    Runtime.install({ logger, shutdownSignals: [], telemetryOptions: { logging } });
  } catch {
    // polder.config.ts has installed its own, for metrics perhaps.
  }
}

const QUIET_STOP_MS = 1500;

export interface CommandWorker {
  /** Resolves when it has stopped, and rejects if it fails. */
  readonly running: Promise<void>;
  /** Takes no more tasks, and waits for the calls in flight until `giveUp` resolves. */
  stop(giveUp?: Promise<unknown>): Promise<void>;
}

export type StartWorker = (target: ServerTarget) => Promise<CommandWorker>;

/** Checks and bundles the app, which needs no server, so that a broken app is refused before one is started. */
export async function prepareWorker(
  app: App,
  taskQueue: string,
  temporalLogs?: LogLevel,
  bundle?: string,
): Promise<StartWorker> {
  installRuntime(temporalLogs);
  const options = await workerOptionsFor(app, { taskQueue, workflowBundle: bundle ? { codePath: bundle } : undefined });
  return (target) => startWorker(options, target);
}

async function startWorker(options: WorkerOptions, target: ServerTarget): Promise<CommandWorker> {
  const handBack = new HandBack();
  const activity = [handBack.interceptor, ...(options.interceptors?.activity ?? [])];
  const worker = await connectedWorker({ ...options, interceptors: { ...options.interceptors, activity } }, target);
  const running = worker.run();
  const ended = running.catch(() => undefined);
  return {
    running,
    async stop(giveUp) {
      if (worker.getState() === 'RUNNING') worker.shutdown();
      const gaveUp = giveUp?.then(() => {
        handBack.now();
        return delay(HAND_BACK_MS);
      });
      const stopped = Promise.race(gaveUp ? [ended, gaveUp] : [ended]).then(() => true);
      if (await Promise.race([stopped, delay(QUIET_STOP_MS)])) return;
      if (worker.getStatus().numInFlightActivities > 0) printNote('Waiting for calls in flight. Ctrl-C abandons them.');
      await stopped;
    },
  };
}
