import type { Command } from 'commander';
import { defineCommand, notEmpty, type CommonOptions } from '../command.js';
import { interruption } from '../interrupt.js';
import { printJson, printNote } from '../output.js';

async function serve(options: CommonOptions & { bundle?: string }): Promise<void> {
  const { loadApp } = await import('../../app/load-app.js');
  const { chooseTaskQueue, serverTarget } = await import('../../host/connect.js');
  const { leaseEmbedded, serverLoss } = await import('../choose-server.js');
  const { prepareWorker, startWorker } = await import('../command-worker.js');
  const app = await loadApp(options.app);
  const configured = serverTarget();
  const taskQueue = chooseTaskQueue(options.taskQueue, app.config.worker?.taskQueue);
  const prepared = await prepareWorker(app, taskQueue, 'WARN', options.bundle);
  const lease = configured.configured ? undefined : await leaseEmbedded(options);
  try {
    if (lease) printNote('No server is configured, so this is the embedded one. TEMPORAL_ADDRESS names another.');
    const target = lease ? serverTarget(lease.state.address) : configured;
    const interrupted = interruption();
    const worker = await startWorker(prepared, target);
    lease?.serve(taskQueue);
    const { address } = target.connectionOptions;
    const agents = [...app.agents.keys()];
    printNote(`Worker ready: polling task queue "${taskQueue}" at ${address} for ${agents.join(', ')}.`);
    if (options.json) printJson({ address, namespace: target.namespace, taskQueue, agents });
    await Promise.race([interrupted, worker.running, serverLoss(lease)]);
    await worker.stop(lease?.lost);
    printNote('Worker stopped.');
  } finally {
    await lease?.release();
  }
}

export const workerCommand: Command = defineCommand('worker', "Serve the app's agents and tools until stopped")
  .option('--bundle <file>', 'a workflow bundle that "polder bundle" has built', notEmpty)
  .action(serve);
