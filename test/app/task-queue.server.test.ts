import { randomUUID } from 'node:crypto';
import { NativeConnection } from '@temporalio/worker';
import { createWorker } from 'polder/worker';
import { afterEach, expect, inject, it, onTestFinished, vi } from 'vitest';
import { polder } from '../support/cli.js';
import { tempFolder } from '../support/folders.js';

afterEach(() => void vi.unstubAllEnvs());

it('a command and createWorker agree: the option, then the variable, then the config', async () => {
  const [given, variable, configured] = [randomUUID(), randomUUID(), randomUUID()];
  const app = tempFolder({
    'polder.config.ts': `export default { worker: { taskQueue: '${configured}' } };`,
    'agents.ts': `
      import { agent, node } from 'polder';
      import { z } from 'zod';
      export const echo = agent({ name: 'echo', input: z.string(), strategy: node('echo', (text) => text) });`,
  });
  const address = inject('temporalAddress');
  const connection = await NativeConnection.connect({ address });
  onTestFinished(() => connection.close());

  for (const { taskQueue, env, chosen } of [
    { taskQueue: given, env: variable, chosen: given },
    { env: variable, chosen: variable },
    { env: '', chosen: configured },
  ]) {
    vi.stubEnv('POLDER_TASK_QUEUE', env);
    const worker = await createWorker({ app, connection, taskQueue });
    const args = ['list', '--app', app, ...(taskQueue ? ['--task-queue', taskQueue] : [])];
    const listed = await worker.runUntil(polder(args, { env: { TEMPORAL_ADDRESS: address } }));
    expect(worker.options.taskQueue).toBe(chosen);
    expect(listed.stderr).toContain(`on the task queue "${chosen}"`);
  }
});
