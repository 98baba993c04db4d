// The worker of `polder dev`. A process of its own, so that a reload leaves no old module, pool or timer.
import { loadApp } from '../../app/load-app.js';
import { chooseTaskQueue, serverTarget } from '../../host/connect.js';
import { prepareWorker, startWorker, type CommandWorker } from '../command-worker.js';
import { failureFrom } from '../exit.js';
import { reserveStdout } from '../output.js';
import type { FromWorker, WorkerSettings } from './spawn-worker.js';

const { options, address } = JSON.parse(process.argv[2] ?? '') as WorkerSettings;
const tell = (message: FromWorker): Promise<unknown> => new Promise((told) => process.send?.(message, told));
let worker: CommandWorker | undefined;

reserveStdout();
// Ctrl-C reaches this process too, but the parent says when to stop.
process.on('SIGINT', () => undefined);
process.on('disconnect', () => process.exit());
if (!process.connected) process.exit();
process.on('message', () => {
  if (!worker) process.exit();
  void worker.stop();
  void tell({ draining: true });
});

try {
  const app = await loadApp(options.app);
  const taskQueue = chooseTaskQueue(options.taskQueue, app.config.worker?.taskQueue);
  worker = await startWorker(await prepareWorker(app, taskQueue, 'WARN'), serverTarget(address));
  await tell({ ready: { taskQueue, agents: [...app.agents.keys()] } });
  await worker.running;
} catch (error) {
  await tell({ failure: failureFrom(error) });
}
process.exit();
