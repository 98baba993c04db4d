import { randomUUID } from 'node:crypto';
import { AgentClient } from 'polder/client';
import { inject, onTestFinished } from 'vitest';
import { connectClient, serverTarget } from '../../src/host/connect.js';
import { startStandIn, type StandInOptions } from '../support/stand-in.js';
import { spawnWorker } from '../support/worker-process.js';

/** A task queue whose workers are processes, each with a provider of its own. */
export async function deployment(reply: StandInOptions['reply']) {
  const address = inject('temporalAddress');
  const client = new AgentClient({ client: await connectClient(serverTarget(address)), taskQueue: randomUUID() });
  onTestFinished(() => client.client.connection.close());
  async function addWorker(worker?: object) {
    const provider = await startStandIn({ reply });
    const process = await spawnWorker({
      app: 'test/apps/core',
      address,
      taskQueue: client.taskQueue,
      env: provider.env,
      worker,
    });
    onTestFinished(() => process.kill().then(() => provider.close()));
    return { ...process, requests: provider.requests };
  }
  return { client, addWorker };
}

export const turnOf = ({ prompt }: { prompt: readonly { role: string }[] }) =>
  prompt.filter(({ role }) => role === 'tool').length;
