import { randomUUID } from 'node:crypto';
import { AgentClient } from 'polder/client';
import { runWithFaults } from 'polder/testing';
import { expect, inject, it, onTestFinished } from 'vitest';
import { mailboxId } from '../../src/format/mailbox.js';
import { connectClient, serverTarget } from '../../src/host/connect.js';
import { collects, settled } from '../apps/business/agents.js';
import { serveForTest } from '../support/apps.js';
import { readLedger } from '../support/ledger.js';
import { newLedger } from '../support/people.js';
import { spawnWorker } from '../support/worker-process.js';

const APP = 'test/apps/business';
const address = inject('temporalAddress');
const upTo = (count: number) => Array.from({ length: count }, (_, index) => index + 1);

async function clientWithoutWorker() {
  const client = new AgentClient({ client: await connectClient(serverTarget(address)), taskQueue: randomUUID() });
  onTestFinished(() => client.client.connection.close());
  return client;
}

it(
  'takes each of 200 events once, through duplicates, early arrivals, kills and continue-as-new',
  { timeout: 400_000 },
  async () => {
    const [client, ledger, key] = [await clientWithoutWorker(), newLedger(), 'payouts'];
    const { taskQueue } = client;
    async function publish(from: number, to: number) {
      for (const n of upTo(to).slice(from - 1))
        for (const each of [n, Math.ceil(n / 2)])
          await client.publish(settled, { n: each }, { key, id: `event ${each}` });
    }
    await publish(1, 50);
    const args = [{ ledger, count: 200, key, timeout: 500 }, { alwaysContinueAsNew: true }];
    await client.client.workflow.start('collects', { workflowId: taskQueue, taskQueue, args });

    for (const round of [1, 2, 3]) {
      const worker = await spawnWorker({ app: APP, address, taskQueue });
      onTestFinished(() => worker.kill());
      const publishing = publish(round * 50 + 1, round * 50 + 50);
      await expect.poll(() => readLedger(ledger).length, { timeout: 120_000, interval: 7 }).toBeGreaterThan(round * 45);
      await worker.kill();
      await publishing;
    }
    await serveForTest(APP, { worker: { taskQueue } });

    expect(await client.get(taskQueue).result()).toEqual(upTo(200));
    // An idempotent call that a kill cut off runs again, under its key.
    const notes = readLedger(ledger) as { what: number; idempotencyKey: string }[];
    expect([...new Map(notes.map(({ what, idempotencyKey }) => [idempotencyKey, what])).values()]).toEqual(upTo(200));
    expect(await client.untakenEvents({ topic: settled, key })).toEqual([]);
  },
);

it(
  'refuses events once a mailbox is full, and carries a large one over while it is emptied',
  { timeout: 400_000 },
  async () => {
    const [client, key, padding] = [await clientWithoutWorker(), 'large', 'x'.repeat(150_000)];
    const publish = (n: number) => client.publish(settled, { n, padding }, { key, id: `event ${n}` });
    let count = 0;
    const filling = async () => {
      while (count < 100) await publish(count + 1).then(() => count++);
    };
    await expect(filling()).rejects.toMatchObject({ code: 'InboxFull' });

    await serveForTest(APP, { worker: { taskQueue: client.taskQueue } });
    expect((await client.untakenEvents({ topic: settled, key })).map(({ id }) => id)).toEqual(
      upTo(count).map((n) => `event ${n}`),
    );
    const mailbox = client.client.workflow.getHandle(mailboxId(client.taskQueue, { topic: 'settled', key }));
    const { runId } = await mailbox.describe();
    const run = await client.start(collects, { ledger: newLedger(), count: count + 1, key });
    await expect.poll(async () => (await mailbox.describe()).runId, { timeout: 200_000 }).not.toBe(runId);
    await publish(1);
    await publish(count + 1);
    expect(await run.result()).toEqual(upTo(count + 1));
  },
);

it('takes each event once after a crash at any activity', { timeout: 400_000 }, async () => {
  const events = [1, 2].map((n) => ({ topic: settled, value: { n } }));
  const report = await runWithFaults(collects, { ledger: newLedger(), count: 2 }, { app: APP, address, events });
  expect(report.baseline.outcome).toEqual({ ok: true, value: [1, 2] });
  expect(report.problems).toEqual([]);
});
