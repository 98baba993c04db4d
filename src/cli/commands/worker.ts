import { loadApp } from '../../app/load-app.js';
import { chooseTaskQueue, serverTarget } from '../../host/connect.js';
import type { CommonOptions } from '../command.js';
import { interruption } from '../exit.js';
import { leaseEmbedded, serverLoss } from '../session/server.js';
import { prepareWorker } from '../session/worker.js';
import { printJson, printNote } from '../terminal/output.js';

export async function action(options: CommonOptions & { bundle?: string }): Promise<void> {
  const app = await loadApp(options.app);
  const configured = serverTarget();
  const taskQueue = chooseTaskQueue(options.taskQueue, app.config.worker?.taskQueue);
  const startWorker = await prepareWorker(app, taskQueue, 'WARN', options.bundle);
  const lease = configured.configured ? undefined : await leaseEmbedded(options);
  try {
    if (lease) printNote('No server is configured, so this is the embedded one. TEMPORAL_ADDRESS names another.');
    const target = lease ? serverTarget(lease.state.address) : configured;
    const interrupted = interruption();
    const worker = await startWorker(target);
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
