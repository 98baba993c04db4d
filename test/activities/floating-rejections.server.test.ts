import { randomUUID } from 'node:crypto';
import { join } from 'node:path';
import { AgentClient } from 'polder/client';
import { expect, inject, it, onTestFinished } from 'vitest';
import { connectClient, serverTarget } from '../../src/host/connect.js';
import { leaks, pays } from '../apps/core/agents.js';
import { onSuiteServer, startProgram } from '../support/cli.js';
import { tempFolder } from '../support/folders.js';
import { readLedger } from '../support/ledger.js';

const HOST = `
  import { createWorker } from './dist/worker.js';
  const worker = await createWorker({ app: 'test/apps/core' });
  process.stdin.on('data', () => void Promise.reject(new Error('the host broke')));
  await worker.run();
`;

it("logs a tool's floating rejection and goes on, and leaves the host's own to end the process", async () => {
  const ledger = join(tempFolder(), 'ledger');
  const temporal = await connectClient(serverTarget(inject('temporalAddress')));
  onTestFinished(() => temporal.connection.close());
  const client = new AgentClient({ client: temporal, taskQueue: randomUUID() });
  const env = onSuiteServer(client.taskQueue);
  const host = startProgram(process.execPath, ['--input-type=module', '--eval', HOST], { env });

  const paying = await client.start(pays, { ledger, label: 'paid', ms: 1500 });
  await expect.poll(() => readLedger(ledger)).toHaveLength(1);
  const leaking = await client.start(leaks, null);
  for (const when of ['in its rule', 'while it ran', 'after it ended'])
    await expect.poll(host.stderr).toContain(`"leaky" left behind a promise that was rejected: ${when}.`);
  expect(await Promise.all([leaking.result(), paying.result()])).toEqual(['leaked', 'paid']);
  expect(readLedger(ledger)).toHaveLength(1);

  host.child.stdin.write('\n');
  expect(await host.ended).toMatchObject({ code: 1, stderr: expect.stringContaining('Error: the host broke') });
});
