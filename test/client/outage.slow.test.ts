import { join } from 'node:path';
import { setTimeout as delay } from 'node:timers/promises';
import { Client, Connection } from '@temporalio/client';
import { AgentClient } from 'polder/client';
import { expect, it, onTestFinished } from 'vitest';
import { startEmbeddedServer } from '../../src/server/embedded-server.js';
import { pays } from '../apps/core/agents.js';
import { serveForTest } from '../support/apps.js';
import { tempFolder } from '../support/folders.js';
import { readLedger } from '../support/ledger.js';

/** A run that waits for a worker, on a server of its own, through a connection with gRPC's own settings. */
async function waitingRun() {
  const folder = tempFolder();
  const [dbFile, ledger] = [join(folder, 'temporal.db'), join(folder, 'ledger')];
  let server = await startEmbeddedServer({ dbFile });
  onTestFinished(() => server.stop());
  const { address } = server;
  const connection = await Connection.connect({ address });
  onTestFinished(() => connection.close());
  const client = new AgentClient({ client: new Client({ connection }), taskQueue: 'outage' });
  const run = await client.start(pays, { ledger, label: 'paid', ms: 0 });
  const restart = async () =>
    void (server = await startEmbeddedServer({ dbFile, port: Number(address.split(':')[1]) }));
  return { client, run, ledger, address, stop: () => server.stop(), restart };
}

it(
  "waits out a minute's outage for a result, and gives up a longer one with a code",
  { timeout: 300_000 },
  async () => {
    const [brief, endless] = await Promise.all([waitingRun(), waitingRun()]);
    // A deadline of the caller's own is no outage.
    const hasty = brief.client.client.withDeadline(Date.now() + 200, () => brief.run.result());
    await expect(hasty).rejects.toMatchObject({ cause: { details: expect.stringMatching(/deadline/i) } });

    const results = Promise.allSettled([brief.run.result(), endless.run.result()]);
    await Promise.all([brief.stop(), endless.stop()]);
    await delay(60_000);
    await brief.restart();
    await serveForTest('test/apps/core', { address: brief.address, worker: { taskQueue: 'outage' } });

    expect(await results).toMatchObject([
      { value: 'paid' },
      { reason: { code: 'ServerUnavailable', message: expect.stringContaining(endless.run.id) } },
    ]);
    expect(readLedger(brief.ledger)).toHaveLength(1);
  },
);
