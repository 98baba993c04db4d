import { statSync } from 'node:fs';
import { resolve } from 'node:path';
import { loadApp } from '../app/load-app.js';
import { loadConfig } from '../app/load-config.js';
import { AgentClient } from '../client/agent-client.js';
import { connectClient, defaultTaskQueue, serverTarget } from '../connection/connect.js';
import { leaseServer } from '../server/lease.js';
import type { CommonOptions } from './command.js';
import { UsageError } from './exit.js';
import { interruptSignal, unlessInterrupted } from './interrupt.js';
import { printNote } from './output.js';
import { requirePoller } from './pollers.js';
import type { Session, SessionNeeds } from './session.js';
import { shellWord } from './terminal-text.js';

function commandLine({ app, taskQueue }: CommonOptions, words: string[]): string {
  const where = [
    ...(resolve(app) === process.cwd() ? [] : ['--app', app]),
    ...(taskQueue ? ['--task-queue', taskQueue] : []),
  ];
  return ['polder', ...words, ...where].map(shellWord).join(' ');
}

export async function runSession<T>(
  options: CommonOptions,
  needs: SessionNeeds,
  use: (session: Session) => Promise<T>,
): Promise<T> {
  if (!statSync(options.app, { throwIfNoEntry: false })?.isDirectory()) {
    throw new UsageError(`There is no folder ${resolve(options.app)}. Check --app.`);
  }
  const config = needs.app?.config ?? (await loadConfig(options.app));
  const taskQueue = options.taskQueue ?? config.worker?.taskQueue ?? defaultTaskQueue();
  const signal = interruptSignal();
  const cleanUps: (() => Promise<unknown>)[] = [];
  try {
    const configured = serverTarget();
    const lease = configured.configured ? undefined : await leaseServer(options.app, { onNote: printNote, signal });
    if (lease) cleanUps.push(() => lease.release());
    const target = lease ? serverTarget(lease.address) : configured;
    const client = await unlessInterrupted(connectClient(target, config.dataConverter));
    cleanUps.push(() => client.connection.close());

    const served = new Set(lease?.devTaskQueues);
    async function needWorker(queue = taskQueue): Promise<void> {
      if (!lease) return requirePoller(client, queue);
      if (served.has(queue)) return;
      served.add(queue);
      const { startCommandWorker } = await import('./command-worker.js');
      const worker = await startCommandWorker(needs.app ?? (await loadApp(options.app)), target, queue);
      cleanUps.push(() => worker.stop());
    }

    if (needs.worker) await unlessInterrupted(needWorker());
    return await unlessInterrupted(
      use({
        client: new AgentClient({ client, taskQueue }),
        config,
        server: !lease ? 'configured' : lease.devTaskQueues.length > 0 ? 'dev' : 'embedded',
        uiUrl: lease?.uiUrl,
        signal,
        needWorker,
        commandLine: (...words) => commandLine(options, words),
      }),
    );
  } finally {
    for (const cleanUp of cleanUps.reverse()) await cleanUp();
  }
}
