import { setTimeout as delay } from 'node:timers/promises';
import type { Client } from '@temporalio/client';
import { AgentError } from '../contracts/failure.js';
import { preview } from '../contracts/text.js';
import { shellWord } from './terminal-text.js';

const WORKFLOW_TASKS = 1;
/** Time for a worker that was started a moment ago. */
const PATIENCE_MS = 5000;

export function noWorker(taskQueue: string): AgentError {
  return new AgentError(
    'NoWorker',
    `No worker is polling the task queue ${preview(taskQueue)}. Start one with "polder worker --task-queue ${shellWord(taskQueue)}".`,
  );
}

export async function hasPoller(client: Client, taskQueue: string): Promise<boolean> {
  const { pollers } = await client.workflowService.describeTaskQueue({
    namespace: client.options.namespace,
    taskQueue: { name: taskQueue },
    taskQueueType: WORKFLOW_TASKS,
  });
  return pollers.length > 0;
}

export async function requirePoller(client: Client, taskQueue: string): Promise<void> {
  const deadline = Date.now() + PATIENCE_MS;
  while (!(await hasPoller(client, taskQueue))) {
    if (Date.now() > deadline) throw noWorker(taskQueue);
    await delay(250);
  }
}
