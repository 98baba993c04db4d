import { join } from 'node:path';
import { expect, inject, it } from 'vitest';
import { findTemporal } from '../../src/server/find-temporal.js';
import { loop } from '../apps/core/agents.js';
import { startProgram } from '../support/cli.js';
import { tempFolder } from '../support/folders.js';
import { readLedger } from '../support/ledger.js';
import { deployment, turnOf } from './deployment.js';

const address = inject('temporalAddress');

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
