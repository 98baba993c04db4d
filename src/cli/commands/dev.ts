import { once } from 'node:events';
import { relative, sep } from 'node:path';
import { setTimeout as delay } from 'node:timers/promises';
import { watch } from 'chokidar';
import { findAppFiles, isSkippedFolder } from '../../app/app-files.js';
import { loadEnvFile } from '../../app/env-file.js';
import { messageOf } from '../../core/failure.js';
import { serverTarget } from '../../host/connect.js';
import { commandLine } from '../command.js';
import { leaseDevServer, type DevOptions } from '../dev/dev-server.js';
import { ReloadingWorker, spawnWorker } from '../dev/reloading-worker.js';
import { INTERRUPT_GRACE_MS, Interrupted, interruption, unlessInterrupted } from '../exit.js';
import { serverLoss } from '../session/server.js';
import { printJson, printNote, printResult } from '../terminal/output.js';

const SOURCE_FILE = /\.([cm]?[jt]sx?|json|env)$/;

async function watchSources(dir: string, onSave: () => void): Promise<void> {
  const watcher = watch(dir, {
    ignoreInitial: true,
    ignored(path, stats) {
      const steps = relative(dir, path).split(sep);
      const isSkipped = steps.some((step) => step !== '.env' && isSkippedFolder(step));
      return isSkipped || (stats?.isFile() === true && !SOURCE_FILE.test(path));
    },
  });
  watcher.on('all', (_event, path) => {
    if (SOURCE_FILE.test(path)) onSave();
  });
  watcher.on('error', (error) => printNote(`Some saves will not reload the worker: ${messageOf(error)}`));
  await once(watcher, 'ready').catch(() => undefined);
}

/** Serves the app until Ctrl-C. */
export async function action(options: DevOptions): Promise<void> {
  const { dir } = findAppFiles(options.app);
  // Each worker reads the .env file anew.
  const env = { ...process.env };
  loadEnvFile(dir);
  const lease = await leaseDevServer(options);
  const worker = new ReloadingWorker(
    () => spawnWorker({ options, address: lease?.state.address }, env),
    (queue) => lease?.serve(queue),
  );
  try {
    await watchSources(dir, () => worker.noteSave());
    const { taskQueue, agents } = await unlessInterrupted(worker.start());
    const { address, uiUrl } = lease?.state ?? { address: serverTarget().connectionOptions.address };
    if (options.json) printJson({ address, uiUrl, taskQueue, agents });
    else printResult(`Temporal server: ${address}\n${uiUrl ? `Temporal UI:     ${uiUrl}` : ''}`);
    printNote(`Worker ready: polling task queue "${taskQueue}" for ${agents.join(', ')}. It reloads on save.`);
    printNote(`Start a run from another terminal: ${commandLine(options, 'run', agents[0] ?? '')} INPUT`);
    await Promise.race([interruption(), serverLoss(lease)]);
  } catch (error) {
    if (!(error instanceof Interrupted)) throw error;
  } finally {
    await worker.stop(delay(INTERRUPT_GRACE_MS));
    await lease?.release();
  }
}
