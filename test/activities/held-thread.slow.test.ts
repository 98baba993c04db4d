import { randomUUID } from 'node:crypto';
import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { AgentClient } from 'polder/client';
import { expect, inject, it, onTestFinished } from 'vitest';
import { connectClient, serverTarget } from '../../src/host/connect.js';
import { asks, grinds, holds, pays } from '../apps/held/agents.js';
import { onSuiteServer, startPolder, startProgram } from '../support/cli.js';
import { tempFolder } from '../support/folders.js';
import { readLedger } from '../support/ledger.js';
import { startStandIn } from '../support/stand-in.js';
import { startTlsFront } from '../support/tls-front.js';

const APP = 'test/apps/held';
const address = inject('temporalAddress');

type StartWorker = (env: Record<string, string>) => Promise<ReturnType<typeof startProgram>>;

const command: StartWorker = async (env) => {
  const worker = startPolder(['worker', '--app', APP], { env });
  await expect.poll(worker.stderr).toContain('Worker ready');
  return worker;
};

const HOST = `
  import { readFileSync } from 'node:fs';
  import { NativeConnection, Worker } from '@temporalio/worker';
  import { agentsPlugin } from './dist/worker.js';
  const [address, dir] = process.argv.slice(1);
  const [ca, crt, key] = ['ca.pem', 'client.pem', 'client.key'].map((name) => readFileSync(dir + '/' + name));
  const tls = { serverRootCACertificate: ca, clientCertPair: { crt, key } };
  const connection = await NativeConnection.connect({ address, tls, apiKey: 'key' });
  const plugins = [agentsPlugin({ app: '${APP}' })];
  const worker = await Worker.create({ connection, taskQueue: process.env.POLDER_TASK_QUEUE, plugins });
  console.log('ready');
  await worker.run();
`;

const pluginBehindTls: StartWorker = async (env) => {
  const dir = tempFolder();
  const front = await startTlsFront({ dir, upstream: address, apiKey: 'key' });
  const worker = startProgram(process.execPath, ['--input-type=module', '--eval', HOST, front.address, dir], { env });
  await expect.poll(worker.stdout).toContain('ready');
  return worker;
};

async function deploy(startWorker: StartWorker, env: Record<string, string> = {}) {
  const ledger = join(tempFolder(), 'ledger');
  const holding = () => expect.poll(() => readLedger(ledger)).toContain('hold');
  const provider = await startStandIn({ reply: () => holding().then(() => 'answered') });
  onTestFinished(() => provider.close());
  const client = new AgentClient({ client: await connectClient(serverTarget(address)), taskQueue: randomUUID() });
  onTestFinished(() => client.client.connection.close());
  const worker = await startWorker({ ...provider.env, ...onSuiteServer(client.taskQueue), ...env });
  return { client, ledger, provider, worker, holding, confirm: () => writeFileSync(`${ledger}.confirmed`, '') };
}

it.each([
  ['a tool holds the thread of polder worker for 30 s', command, 'remote', [30], {}],
  ["a local tool holds the thread of a host's worker for 30 s", pluginBehindTls, 'local', [30], {}],
  [
    'tools hold the thread in turn, for twice the heartbeat timeout',
    command,
    'remote',
    [6, 6, 6, 6],
    { HEARTBEAT_TIMEOUT_MS: '12000' },
  ],
] as const)('makes every call once when %s', { timeout: 240_000 }, async (_what, startWorker, where, seconds, env) => {
  const { client, ledger, provider, worker, holding, confirm } = await deploy(startWorker, env);
  const paying = await client.start(pays, { ledger, label: 'bystander' });
  const asking = await client.start(asks, 'Well?');
  await expect.poll(() => [readLedger(ledger), provider.requests.length]).toEqual([['bystander'], 1]);

  const held = await client.start(holds, { ledger, seconds: [...seconds], where });
  await holding();
  confirm();
  const arriving = await client.start(pays, { ledger, label: 'latecomer' });

  const results = await Promise.all([held, paying, asking, arriving].map((run) => run.result()));
  expect(results).toEqual([[...seconds, 'paid'], 'paid', 'answered', 'paid']);
  expect(readLedger(ledger).sort()).toEqual(['bystander', ...seconds.map(() => 'hold'), 'latecomer', 'sibling']);
  expect(provider.requests).toHaveLength(1);
  expect(await paying.ledger()).toMatchObject([{ status: 'done' }]);
  expect(worker.stderr()).toMatch(/thread was held for \d+ s.*In flight: .*hold/);
});

it('makes a model call once that reaches the worker while a tool holds the thread past its heartbeat timeout', async () => {
  const { client, ledger, provider, confirm, holding } = await deploy(command);
  const held = await client.start(holds, { ledger, seconds: [20], where: 'remote', asks: true });
  await holding();
  confirm();
  expect(await held.result()).toEqual([20, 'paid', 'answered']);
  expect(provider.requests).toHaveLength(1);
});

it('runs a tool once though its whole worker stands still past the heartbeat timeout, and fails its neighbour closed', async () => {
  const { client, ledger, confirm, holding, worker } = await deploy(command, { HEARTBEAT_TIMEOUT_MS: '12000' });
  const paying = await client.start(pays, { ledger, label: 'bystander' });
  await expect.poll(() => readLedger(ledger)).toEqual(['bystander']);
  const held = await client.start(holds, { ledger, seconds: [5], where: 'remote' });
  await holding();
  worker.child.kill('SIGSTOP');
  confirm();
  try {
    await expect.poll(async () => (await paying.handle.describe()).raw.pendingActivities).toEqual([]);
    await expect.poll(async () => (await held.handle.describe()).raw.pendingActivities).toMatchObject([{ attempt: 2 }]);
  } finally {
    worker.child.kill('SIGCONT');
  }

  await expect(paying.result()).rejects.toMatchObject({ code: 'OutcomeUnknown' });
  await held.result().catch(() => undefined);
  expect((await held.inspect()).root?.calls[0]).toMatchObject({ name: 'hold', output: 5 });
  expect(readLedger(ledger).filter((entry) => entry !== 'sibling')).toEqual(['bystander', 'hold']);
});

it('stops a tool that holds the thread again and again, at its own timeout', async () => {
  const { client } = await deploy(command);
  await expect((await client.start(grinds, {})).result()).rejects.toMatchObject({ code: 'TimedOut' });
});
