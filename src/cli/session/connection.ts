import { loadApp, loadConfig, type App } from '../../app/load-app.js';
import { AgentClient } from '../../client/agent-client.js';
import { untilAborted } from '../../core/awaitable.js';
import type { Awaitable } from '../../core/json.js';
import { chooseTaskQueue, connectClient, serverTarget } from '../../host/connect.js';
import { patient } from '../../host/patient-client.js';
import { joinServer, type ServerLease } from '../../server/lease.js';
import { commandLine, type CommonOptions } from '../command.js';
import { shortlyAfterInterruption, unlessInterrupted } from '../exit.js';
import { leaseEmbedded, requirePoller, serverLoss } from './server.js';
import type { CommandWorker, StartWorker } from './worker.js';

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
      client: new AgentClient({ client: patient(client), taskQueue, app: options.app, files: config.files }),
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

/** The workers that a command needs on the embedded server: its own, where no other command keeps one. */
class OwnWorkers {
  private readonly prepared = new Map<string, Promise<StartWorker>>();
  private readonly started = new Map<string, Promise<CommandWorker>>();
  private stopped = false;

  constructor(
    private readonly app: () => Awaitable<App>,
    private readonly onFailure: (error: unknown) => void,
  ) {}

  prepare(taskQueue: string): Promise<StartWorker> {
    // A command that only reads, such as `polder list`, need not wait for Temporal's native worker and webpack to load.
    const prepared =
      this.prepared.get(taskQueue) ??
      import('./worker.js').then(async ({ prepareWorker }) => prepareWorker(await this.app(), taskQueue));
    this.prepared.set(taskQueue, prepared);
    return prepared;
  }

  private async start(taskQueue: string, { state }: ServerLease): Promise<CommandWorker> {
    const startWorker = await this.prepare(taskQueue);
    const worker = await startWorker(serverTarget(state.address));
    worker.running.catch(this.onFailure);
    return worker;
  }

  async need(taskQueue: string, lease: ServerLease): Promise<void> {
    const fillIn = async (): Promise<void> => {
      if (this.stopped || lease.state.taskQueues.includes(taskQueue)) return;
      if (!this.started.has(taskQueue)) this.started.set(taskQueue, this.start(taskQueue, lease));
      await this.started.get(taskQueue);
    };
    // If `polder dev` is stopped while this command follows a run, the run would wait for a worker for ever.
    lease.onChange(() => void fillIn().catch(this.onFailure));
    await fillIn();
  }

  async stop(lease: ServerLease): Promise<void> {
    this.stopped = true;
    const giveUp = Promise.race([shortlyAfterInterruption(), lease.lost]);
    await Promise.allSettled([...this.started.values()].map(async (worker) => (await worker).stop(giveUp)));
  }
}
