// Signals a run on its own behalf, for what it has to say in a task that fails.
import { setTimeout as delay } from 'node:timers/promises';
import type { Client } from '@temporalio/client';
import type { InjectedSinks, WorkerOptions, WorkerPlugin } from '@temporalio/worker';
import type { WorkflowInfo } from '@temporalio/workflow';
import { SIGNAL } from '../format/names.js';
import type { Overran, SignalSinks } from '../format/thread-link.js';
import { patient } from '../host/patient-client.js';

/** The worker awaits a sink before it reports the task, so the signal is there for the next one. */
export function runSignals(): Required<Pick<WorkerOptions, 'sinks' | 'plugins'>> {
  // A replay worker has none, and signals nobody.
  let client: Client | undefined;

  async function signal({ workflowId, runId }: WorkflowInfo, name: string, ...args: unknown[]): Promise<void> {
    await client?.workflow.getHandle(workflowId, runId).signal(name, ...args);
  }

  const sinks: InjectedSinks<SignalSinks> = {
    polderSignals: {
      overran: { fn: (run, node) => signal(run, SIGNAL.overran, { node, runId: run.runId } satisfies Overran) },
      retry: { fn: (run, afterMs) => delay(afterMs).then(() => signal(run, SIGNAL.retry)) },
    },
  };
  const plugin: WorkerPlugin = {
    name: 'polder.runSignals',
    runWorker(worker, next) {
      client = worker.client && patient(worker.client);
      return next(worker);
    },
  };
  return { sinks, plugins: [plugin] };
}
