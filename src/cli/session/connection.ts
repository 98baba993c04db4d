import { loadApp, loadConfig, type App } from '../../app/load-app.js';
import { AgentClient } from '../../client/agent-client.js';
import { untilAborted } from '../../core/awaitable.js';
import { chooseTaskQueue, connectClient, serverTarget } from '../../host/connect.js';
import { joinServer, type ServerLease } from '../../server/lease.js';
import { commandLine, type CommonOptions } from '../command.js';
import { unlessInterrupted } from '../exit.js';
import { OwnWorkers } from './own-workers.js';
import { leaseEmbedded, requirePoller, serverLoss } from './server.js';

/** A command's connection to a server. */
export interface Connection {
  /** `client.client` is Temporal's own, with the configuration's data converter. */
  readonly client: AgentClient;
  /** `configured` is the user's own server, `dev` has the worker of `polder dev` or `polder worker`, and `embedded` ends with the command. */
  readonly server: 'configured' | 'dev' | 'embedded';
  readonly uiUrl?: string;
  /** Aborts on Ctrl-C, and when the embedded server or the command's worker fails. */
  readonly signal: AbortSignal;
  /**
   * Sees to it that a worker polls the task queue: starts one for the command's duration, or, on a
   * configured server, throws `NoWorker` if there is none.
   */
  needWorker(taskQueue?: string): Promise<void>;
  /** A command as the user must type it to reach this app and queue: `commandLine('watch', id)`. */
  commandLine(...words: string[]): string;
}

interface CommandNeeds {
  /** Calls `needWorker` first. Queries, updates and progress need a worker; reading a history does not. */
  worker?: boolean;
  /** The app, if the command has loaded it already. */
  app?: App;
  /** Called if the worker will be the command's own, before any server is started. It may throw. */
  beforeOwnWorker?: () => void;
}

/** Gives a command the configured server, or else that of `polder dev`, or else the embedded one. */
export async function withConnection<T>(
  options: CommonOptions,
  needs: CommandNeeds,
  use: (connection: Connection) => Promise<T>,
): Promise<T> {
  const config = needs.app?.config ?? (await loadConfig(options.app));
  const taskQueue = chooseTaskQueue(options.taskQueue, config.worker?.taskQueue);
  const configured = serverTarget();
  const cutShort = new AbortController();
  const { signal } = cutShort;
  const workers = new OwnWorkers(
    () => needs.app ?? loadApp(options.app),
    (error) => cutShort.abort(error),
  );
  let lease: ServerLease | undefined;

  async function work(): Promise<T> {
    // It is left to close with the process: closing it under calls in flight makes their retries throw.
    const client = await connectClient(lease ? serverTarget(lease.state.address) : configured, config.dataConverter);
    const needWorker = (queue = taskQueue): Promise<void> =>
      lease ? workers.need(queue, lease) : requirePoller(client, queue);
    if (needs.worker) await needWorker();
    signal.throwIfAborted();
    const embeddedKind = lease?.state.taskQueues.includes(taskQueue) ? 'dev' : 'embedded';
    return use({
      client: new AgentClient({ client, taskQueue }),
      server: lease ? embeddedKind : 'configured',
      uiUrl: lease?.state.uiUrl,
      signal,
      needWorker,
      commandLine: (...words) => commandLine(options, ...words),
    });
  }

  try {
    if (!configured.configured) {
      lease = await joinServer(options.app);
      if (needs.worker && !lease?.state.taskQueues.includes(taskQueue)) {
        needs.beforeOwnWorker?.();
        await unlessInterrupted(workers.prepare(taskQueue));
      }
      lease ??= await leaseEmbedded(options);
    }
    return await unlessInterrupted(untilAborted(Promise.race([work(), serverLoss(lease)]), signal));
  } catch (error) {
    cutShort.abort(error);
    throw error;
  } finally {
    if (lease) await workers.stop(lease);
    await lease?.release();
  }
}
