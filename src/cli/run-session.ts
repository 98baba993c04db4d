import { loadConfig } from '../app/load-config.js';
import { AgentClient } from '../client/agent-client.js';
import { chooseTaskQueue, connectClient, serverTarget } from '../host/connect.js';
import { joinServer, type ServerLease } from '../server/lease.js';
import { leaseEmbedded, serverLoss } from './choose-server.js';
import { commandLine } from './command-line.js';
import type { CommonOptions } from './command.js';
import { unlessInterrupted } from './interrupt.js';
import { requirePoller } from './pollers.js';
import { SessionWorkers } from './session-workers.js';
import type { Session, SessionNeeds } from './session.js';

export async function runSession<T>(
  options: CommonOptions,
  needs: SessionNeeds,
  use: (session: Session) => Promise<T>,
): Promise<T> {
  const config = needs.app?.config ?? (await loadConfig(options.app));
  const taskQueue = chooseTaskQueue(options.taskQueue, config.worker?.taskQueue);
  const configured = serverTarget();
  const workers = new SessionWorkers(options, needs);
  const cutShort = new AbortController();
  const { signal } = cutShort;
  let lease: ServerLease | undefined;

  async function work(): Promise<T> {
    // It is left to close with the process: closing it under calls in flight makes their retries throw.
    const client = await connectClient(lease ? serverTarget(lease.state.address) : configured, config.dataConverter);
    const needWorker = (queue = taskQueue): Promise<void> =>
      lease ? workers.need(queue, lease) : requirePoller(client, queue);
    if (needs.worker) await needWorker();
    signal.throwIfAborted();
    return use({
      client: new AgentClient({ client, taskQueue }),
      config,
      server: !lease ? 'configured' : lease.state.taskQueues.includes(taskQueue) ? 'dev' : 'embedded',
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
    return await unlessInterrupted(Promise.race([work(), workers.failure, serverLoss(lease)]));
  } catch (error) {
    cutShort.abort(error);
    throw error;
  } finally {
    if (lease) await workers.stop(lease);
    await lease?.release();
  }
}
