// The server heeds every reset, even with the same request id. So the id of a workflow that no worker runs serves as a lock.
import { setTimeout as delay } from 'node:timers/promises';
import { WorkflowExecutionAlreadyStartedError, type Client, type WorkflowHandle } from '@temporalio/client';
import { RESUME_LOCK } from '../format/names.js';

/** Short, so that a command that was killed holds nobody up for long. One that lives renews it. */
const LEASE_MS = 10_000;
const RENEW_AFTER_MS = 3_000;

/** Undefined, and the work is not done, if somebody else holds the lock of that segment. */
export async function underLock<T>(
  client: Client,
  runId: string,
  work: () => Promise<T>,
): Promise<{ value: T } | undefined> {
  const options = { workflowId: `${RESUME_LOCK}:${runId}`, taskQueue: RESUME_LOCK, workflowExecutionTimeout: LEASE_MS };
  let lock: WorkflowHandle;
  try {
    lock = await client.workflow.start(RESUME_LOCK, options);
  } catch (error) {
    if (error instanceof WorkflowExecutionAlreadyStartedError) return undefined;
    throw error;
  }
  const ended = new AbortController();
  async function renew(): Promise<void> {
    for (;;) {
      await delay(RENEW_AFTER_MS, undefined, { signal: ended.signal });
      lock = await client.workflow.start(RESUME_LOCK, { ...options, workflowIdConflictPolicy: 'TERMINATE_EXISTING' });
    }
  }
  const renewing = renew().catch(() => undefined);
  try {
    return { value: await work() };
  } finally {
    ended.abort();
    await renewing;
    // Its timeout frees it otherwise.
    await lock.terminate('The work has ended.').catch(() => undefined);
  }
}
