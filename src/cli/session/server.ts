// The server that a command works with: the embedded one, or the user's own, where a worker may be missing.
import { statSync } from 'node:fs';
import { resolve } from 'node:path';
import { setTimeout as delay } from 'node:timers/promises';
import type { Client } from '@temporalio/client';
import type { Run } from '../../client/run.js';
import { AgentError } from '../../core/failure.js';
import { preview } from '../../core/text.js';
import type { ServerOptions } from '../../server/embedded-server.js';
import { findTemporal } from '../../server/find-temporal.js';
import { leaseServer, type ServerLease } from '../../server/lease.js';
import type { CommonOptions } from '../command.js';
import { interruptSignal, unlessInterrupted, UsageError } from '../exit.js';
import { printNote, shellWord } from '../terminal/output.js';

/** The embedded server of the app's folder. Ctrl-C ends an installation, and lets a start finish. */
export async function leaseEmbedded(
  { app }: CommonOptions,
  ports?: Pick<ServerOptions, 'port' | 'uiPort'>,
): Promise<ServerLease> {
  if (!statSync(app, { throwIfNoEntry: false })?.isDirectory()) {
    throw new UsageError(`There is no folder ${resolve(app)}. Check --app.`);
  }
  // From here on Ctrl-C does not end the process at once, which would leave a server half started.
  interruptSignal();
  return leaseServer(app, () => unlessInterrupted(findTemporal(printNote)), ports);
}

/** Rejects if the embedded server ends under the command. */
export function serverLoss(lease: ServerLease | undefined): Promise<never> {
  return new Promise((_resolve, reject) => void lease?.lost.then(reject));
}

const WORKFLOW_TASKS = 1;
/** Time for a worker that was started a moment ago. */
const PATIENCE_MS = 5000;
const FIRST_TASK_MS = 20_000;
/** A live worker starts a new poll every minute. */
const SILENCE_MS = 90_000;
/** The start of the run, and the scheduling of its first task. */
const EVENTS_OF_AN_UNTAKEN_RUN = 2;

export function noWorker(taskQueue: string, more = ''): AgentError {
  return new AgentError(
    'NoWorker',
    `No worker is polling the task queue ${preview(taskQueue)}. Start one with "polder worker --task-queue ${shellWord(taskQueue)}".${more}`,
  );
}

/** When the latest poll began, by the server's clock. */
async function latestPoll(client: Client, taskQueue: string): Promise<number | undefined> {
  const { pollers } = await client.workflowService.describeTaskQueue({
    namespace: client.options.namespace,
    taskQueue: { name: taskQueue },
    taskQueueType: WORKFLOW_TASKS,
  });
  const times = pollers.map(({ lastAccessTime }) => Number(lastAccessTime?.seconds ?? 0));
  return times.length > 0 ? Math.max(...times) : undefined;
}

export async function hasPoller(client: Client, taskQueue: string): Promise<boolean> {
  return (await latestPoll(client, taskQueue)) !== undefined;
}

export async function requirePoller(client: Client, taskQueue: string): Promise<void> {
  const deadline = Date.now() + PATIENCE_MS;
  while (!(await hasPoller(client, taskQueue))) {
    if (Date.now() > deadline) throw noWorker(taskQueue);
    await delay(250);
  }
}

/** Rejects with `NoWorker` when a run's workers are gone, which the server goes on listing for minutes. */
export async function stalled(
  run: Run<unknown>,
  client: Client,
  watchCommand: string,
  signal: AbortSignal,
): Promise<never> {
  let seen: number | undefined;
  let seenAt = Date.now();
  for (;;) {
    await delay(PATIENCE_MS, undefined, { signal });
    const described = await run.handle.describe().catch(() => undefined);
    if (!described) continue;
    const poll = await latestPoll(client, described.taskQueue).catch(() => seen);
    if (poll !== seen && seen !== undefined) seenAt = Date.now();
    seen = poll;
    const patience = described.historyLength <= EVENTS_OF_AN_UNTAKEN_RUN ? FIRST_TASK_MS : SILENCE_MS;
    if (described.status.name !== 'RUNNING' || Date.now() - seenAt < patience) continue;
    throw noWorker(described.taskQueue, ` The run stays open: "${watchCommand}" follows it.`);
  }
}
