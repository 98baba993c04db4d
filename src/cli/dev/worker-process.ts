// The worker of `polder dev`. A process of its own, so that a reload leaves no old module, pool or timer.
import { loadApp } from '../../app/load-app.js';
import { chooseTaskQueue, serverTarget } from '../../host/connect.js';
import { failureFrom } from '../exit.js';
import { prepareWorker, type CommandWorker } from '../session/worker.js';
import { reserveStdout } from '../terminal/output.js';
import type { FromWorker, ToWorker, WorkerSettings } from './reloading-worker.js';

const { options, address } = JSON.parse(process.argv[2] ?? '') as WorkerSettings;
const tell = (message: FromWorker): Promise<unknown> => new Promise((told) => process.send?.(message, told));
let worker: CommandWorker | undefined;

reserveStdout();
// Ctrl-C reaches this process too, but the parent says when to stop.
process.on('SIGINT', () => undefined);
process.on('disconnect', () => process.exit());
if (!process.connected) process.exit();
process.on('message', (message: ToWorker) => {
  if (!worker) process.exit();
  void worker.stop(message === 'giveUp' ? Promise.resolve() : undefined);
  void tell({ draining: true });
});

try {
  const app = await loadApp(options.app);
  const taskQueue = chooseTaskQueue(options.taskQueue, app.config.worker?.taskQueue);
  const startWorker = await prepareWorker(app, taskQueue, 'WARN');
  worker = await startWorker(serverTarget(address));
  await tell({ ready: { taskQueue, agents: [...app.agents.keys()] } });
  await worker.running;
} catch (error) {
  await tell({ failure: failureFrom(error) });
}
process.exit();
