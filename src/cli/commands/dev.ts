// `polder dev`: a server with its UI, the studio, and a worker that follows the sources.
import { once } from 'node:events';
import { relative, sep } from 'node:path';
import { setTimeout as delay } from 'node:timers/promises';
import { watch } from 'chokidar';
import { findAppFiles, isSkippedFolder, loadEnvFile } from '../../app/app-files.js';
import { AgentError, messageOf } from '../../core/failure.js';
import { serverTarget } from '../../host/connect.js';
import type { ServerLease } from '../../server/lease.js';
import { DEFAULT_PORT, freePort, isPortFree, LOOPBACK, UI_PORT_OFFSET } from '../../server/ports.js';
import { commandLine, type CommonOptions } from '../command.js';
import { ReloadingWorker, spawnWorker } from '../dev/reloading-worker.js';
import { INTERRUPT_GRACE_MS, Interrupted, interruption, unlessInterrupted, UsageError } from '../exit.js';
import { leaseEmbedded, serverLoss } from '../session/server.js';
import { DevStudio } from '../studio/dev-studio.js';
import { printJson, printNote, printResult } from '../terminal/output.js';

interface DevOptions extends CommonOptions {
  port?: number;
  uiPort?: number;
  studioPort?: number;
}

/** Undefined for a configured server. One that is configured on this machine, and absent, is started. */
async function portToServe({ port }: DevOptions): Promise<number | undefined> {
  const { configured, connectionOptions } = serverTarget();
  if (port || !configured) return port ?? DEFAULT_PORT;
  const local = Number(/^(?:localhost|127\.0\.0\.1):(\d+)$/.exec(connectionOptions.address)?.[1]);
  return local && (await isPortFree(local)) ? local : undefined;
}

/** The folder's embedded server with its UI, or undefined when another server is configured. */
async function leaseDevServer(options: DevOptions): Promise<ServerLease | undefined> {
  const port = await portToServe(options);
  if (!port) return undefined;
  const uiPort = options.uiPort ?? (port + UI_PORT_OFFSET <= 65535 ? port + UI_PORT_OFFSET : await freePort());
  if (uiPort === port) throw new UsageError('The server and its UI need different ports. Change --ui-port.');
  for (let waited = false; ; waited = true) {
    const lease = await leaseEmbedded(options, { port, uiPort });
    const { address, uiUrl, taskQueues } = lease.state;
    if (taskQueues.length === 0 && address === `${LOOPBACK}:${port}` && uiUrl) return lease;
    await lease.release();
    if (taskQueues.length > 0) {
      throw new AgentError(
        'PortInUse',
        `This folder's server is in use at ${address}, by another "polder dev" or "polder worker". Stop that first.`,
      );
    }
    if (!waited) printNote("Another command is using this folder's server. Waiting for it to end.");
    await unlessInterrupted(delay(1000));
  }
}

const SOURCE_FILE = /\.([cm]?[jt]sx?|json|md|txt|env)$/;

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
  const studio = new DevStudio(options, lease?.state);
  const worker = new ReloadingWorker(
    () => spawnWorker({ options, address: lease?.state.address }, env),
    (queue) => {
      lease?.serve(queue);
      if (queue) studio.follow(queue);
    },
  );
  try {
    await watchSources(dir, () => worker.noteSave());
    const { taskQueue, agents } = await unlessInterrupted(worker.start());
    const { address, uiUrl } = lease?.state ?? { address: serverTarget().connectionOptions.address };
    const { url, token, link } = await studio.listen(options.studioPort);
    if (options.json) printJson({ address, uiUrl, taskQueue, agents, studio: { url, token } });
    else
      printResult(`Studio:          ${link}\nTemporal server: ${address}\n${uiUrl ? `Temporal UI:     ${uiUrl}` : ''}`);
    printNote(`Worker ready: polling task queue "${taskQueue}" for ${agents.join(', ')}. It reloads on save.`);
    printNote(`Start a run from another terminal: ${commandLine(options, 'run', agents[0] ?? '')} INPUT`);
    await Promise.race([interruption(), serverLoss(lease)]);
  } catch (error) {
    if (!(error instanceof Interrupted)) throw error;
  } finally {
    studio.close();
    await worker.stop(delay(INTERRUPT_GRACE_MS));
    await lease?.release();
  }
}
