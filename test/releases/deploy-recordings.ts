// Runs that a deploy or a person has changed on their way. Each ends on the app as it is, on which it is replayed.
import { randomUUID } from 'node:crypto';
import { cpSync, mkdtempSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { setTimeout as delay } from 'node:timers/promises';
import type { Run } from '../../src/client.js';
import { startTestApp, type TestApp } from '../../src/testing.js';
import { startStandIn } from '../support/stand-in.js';
import { appOf } from './recorded.js';

interface Deploy {
  folder: string;
  /** The file that makes a copy of the app its earlier version. */
  earlier: [name: string, text: string];
  agent: string;
  goOn: (run: Run<unknown>, requestId: string, app: TestApp) => Promise<unknown>;
}

async function firstRequest(run: Run<unknown>) {
  for (; ; await delay(100)) {
    const [request] = await run.pending();
    if (request) return request.id;
  }
}

async function acrossDeploy({ address, client }: TestApp, { folder, earlier: [name, text], agent, goOn }: Deploy) {
  const copy = mkdtempSync(join(tmpdir(), 'polder-'));
  cpSync(appOf(folder), copy, { recursive: true });
  writeFileSync(join(copy, name), text);
  const standIn = await startStandIn({ reply: () => 'Done.' });
  Object.assign(process.env, standIn.env);
  const place = { address, worker: { taskQueue: `test-${randomUUID()}` } };
  let app = await startTestApp({ ...place, app: copy });
  try {
    const run = await app.client.start(agent, join(copy, 'order'));
    const requestId = await firstRequest(run);
    await app.close();
    app = await startTestApp({ ...place, app: appOf(folder) });
    await goOn(app.client.get(run.id), requestId, app);
    return client.get(run.id);
  } finally {
    await app.close();
    await standIn.close();
    rmSync(copy, { recursive: true, force: true });
  }
}

const migrated = (agent: string, then?: Deploy['goOn']) => (app: TestApp) =>
  acrossDeploy(app, {
    folder: 'migration',
    earlier: ['edition.ts', "export const edition: string = 'first';\n"],
    agent,
    async goOn(run, requestId, later) {
      const { runs } = await later.client.migrate({ ids: [run.id], app: appOf('migration'), by: 'olga' });
      if (runs[0]?.status !== 'migrated') throw new Error(runs[0]?.reason);
      await then?.(run, requestId, later);
    },
  });

const approved: Deploy['goOn'] = (run, requestId) => run.approve(requestId).then(() => run.result());

export const migrationRuns = {
  'migrated-open': migrated('parent'),
  'migrated-closed': migrated('parent', approved),
  'migrated-resumed': migrated('approver', async (run, requestId, app) => {
    await approved(run, requestId, app);
    await run.resume({ from: 'billing' });
    await firstRequest(run);
  }),
};

export const rewordedRuns = {
  'answered-by-old-id': (app: TestApp) =>
    acrossDeploy(app, {
      folder: 'reworded',
      earlier: ['version.ts', 'export const version: number = 0;\n'],
      agent: 'reworded',
      goOn: (run, requestId) => run.answer(requestId, 7).then(() => firstRequest(run)),
    }),
};

export const repairRuns = {
  async 'value-set'({ client }: TestApp) {
    const run = await client.start('mapper', 'nowhere');
    await run.result().catch(() => undefined);
    await run.resume({ set: { rate: 2 }, by: 'ann', app: appOf('repair') });
    await run.result();
    return run;
  },
};
