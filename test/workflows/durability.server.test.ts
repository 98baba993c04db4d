import { randomUUID } from 'node:crypto';
import { join } from 'node:path';
import { AgentClient } from 'polder/client';
import { expect, inject, it, onTestFinished } from 'vitest';
import { connectClient, serverTarget } from '../../src/host/connect.js';
import { loop } from '../apps/core/agents.js';
import { tempFolder } from '../support/folders.js';
import { startProgram } from '../support/cli.js';
import { readLedger } from '../support/ledger.js';
import { startStandIn, type StandInOptions } from '../support/stand-in.js';
import { spawnWorker } from '../support/worker-process.js';
import { findTemporal } from '../../src/server/find-temporal.js';

const address = inject('temporalAddress');

/** A task queue whose workers are processes, each with a provider of its own. */
async function deployment(reply: StandInOptions['reply']) {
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

const turnOf = ({ prompt }: { prompt: readonly { role: string }[] }) =>
  prompt.filter(({ role }) => role === 'tool').length;

it('leaves at most 1.2 MB of history after 100 turns of 4 KB on two workers', async () => {
  const call = { name: 'fetch_page', args: { bytes: 4096 } };
  const { client, addWorker } = await deployment((request) =>
    turnOf(request) < 100 ? { text: 'r'.repeat(200), toolCalls: [call] } : 'done',
  );
  // Eager activities would keep the whole run on one worker, whose cache never misses.
  const shared = { maxEagerActivityReservationsPerWorkflowTask: 0 };
  const workers = await Promise.all([addWorker(shared), addWorker(shared)]);

  const run = await client.start(loop, 'go');
  const { runId } = await run.handle.describe();
  expect(await run.result()).toBe('done');

  const ended = await run.handle.describe();
  expect(ended.runId).toBe(runId);
  expect(ended.historySize).toBeLessThanOrEqual(1_200_000);
  expect(workers.map(({ requests }) => requests.length > 0)).toEqual([true, true]);
  const requests = workers.flatMap((worker) => worker.requests).sort((a, b) => turnOf(a) - turnOf(b));
  expect(requests.map(turnOf)).toEqual([...Array(101).keys()]);
  for (const { prompt } of requests) expect(prompt).toEqual(requests.at(-1)!.prompt.slice(0, prompt.length));
});

it('finishes on a new worker after SIGKILL, repeating no recorded call and no once call', async () => {
  const ledger = join(tempFolder(), 'ledger');
  const call = (name: string, label: string, ms: number) => ({ name, args: { ledger, label, ms } });
  const scripts: Record<string, ReturnType<typeof call>[]> = {
    idempotent: [call('pay', 'first', 0), call('note', 'cut', 600_000)],
    once: [call('pay', 'cut too', 600_000)],
  };
  const { client, addWorker } = await deployment((request) => {
    const next = scripts[(request.prompt[1] as { text: string }).text]![turnOf(request)];
    return next ? { toolCalls: [next] } : JSON.stringify(request.prompt.at(-1));
  });
  const doomed = await addWorker();
  const [repeatable, once] = await Promise.all([client.start(loop, 'idempotent'), client.start(loop, 'once')]);
  await expect.poll(() => readLedger(ledger)).toHaveLength(3);
  await doomed.kill('SIGKILL');
  const replacement = await addWorker();

  expect(await repeatable.result()).toContain('cut');
  expect(await once.result()).toContain('OutcomeUnknown');
  const entries = readLedger<{ label: string; idempotencyKey: string }>(ledger);
  expect(entries.map(({ label }) => label).sort()).toEqual(['cut', 'cut', 'cut too', 'first']);
  expect(new Set(entries.map(({ idempotencyKey }) => idempotencyKey)).size).toBe(3);
  expect([doomed.requests.length, replacement.requests.length]).toEqual([3, 2]);
});

it("lets a call in flight end when a worker is told to stop, and runs from Temporal's own command line", async () => {
  const ledger = join(tempFolder(), 'ledger');
  const { client, addWorker } = await deployment((request) =>
    turnOf(request) === 0
      ? { toolCalls: [{ name: 'pay', args: { ledger, label: 'paid', ms: 2000 } }] }
      : JSON.stringify(request.prompt.at(-1)),
  );
  const leaving = await addWorker();
  const flags = [
    '--address',
    address,
    '--task-queue',
    client.taskQueue,
    '--type',
    'loop',
    '--input',
    '"go"',
    '--output',
    'json',
  ];
  const command = startProgram(await findTemporal(() => undefined), ['workflow', 'execute', ...flags]);
  await expect.poll(() => readLedger(ledger)).toHaveLength(1);
  await Promise.all([leaving.kill('SIGTERM'), addWorker()]);

  expect(JSON.parse((await command.ended).stdout).result).toContain('paid');
  expect(readLedger(ledger)).toHaveLength(1);
});
