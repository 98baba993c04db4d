// Records the histories that the latest release lacks: `npm run histories`, or with the names of some folders. None is
// ever written over, since one that stops replaying because Polder changed is a run that the release would break.
import { randomUUID } from 'node:crypto';
import { existsSync, mkdirSync, mkdtempSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
import { hostname, tmpdir } from 'node:os';
import { join } from 'node:path';
import { setTimeout as delay } from 'node:timers/promises';
import { DefaultLogger, Runtime } from '@temporalio/worker';
import type { Run } from '../../src/client.js';
import { mailboxId } from '../../src/format/mailbox.js';
import { historyToJSON } from '../../src/host/sdk-internals.js';
import { callsIn } from '../../src/operations/inspect/report.js';
import { startEmbeddedServer } from '../../src/server/embedded-server.js';
import {
  scriptedModel,
  startTestApp,
  type ScriptedRequest,
  type TestApp,
  type TestAppOptions,
} from '../../src/testing.js';
import { migrationRuns, repairRuns, rewordedRuns } from './deploy-recordings.js';
import { ledgerOptions, ledgerRuns } from './ledger-recordings.js';
import { appOf, LATEST_RELEASE, MAILBOX_SEGMENTS, mailboxHistory, OWN_RUNS, recordedExamples } from './recorded.js';

type Recordings = Record<string, (app: TestApp) => Promise<Run<unknown>>>;

const scratch = mkdtempSync(join(tmpdir(), 'polder-'));

/** Takes this machine out of a history: its name, and its paths in stacks and payloads. */
function anonymous(key: string, value: unknown): unknown {
  if (typeof value !== 'string') return value;
  const clean = (text: string) => text.replaceAll(process.cwd(), '/polder');
  if (key === 'data')
    return Buffer.from(clean(Buffer.from(value, 'base64').toString('latin1')), 'latin1').toString('base64');
  return clean(value).replaceAll(`@${hostname()}`, '@host');
}

async function ended(run: Run<unknown>) {
  await run.result().catch(() => undefined);
  return run;
}

async function until(run: Run<unknown>, holds: (report: Awaited<ReturnType<typeof run.inspect>>) => boolean) {
  for (let report = await run.inspect(); !holds(report); report = await run.inspect()) {
    if (report.status !== 'running') throw new Error(`${run.id} is ${report.status}: ${report.error?.message}`);
    await delay(100);
  }
  return run;
}

const waiting = (run: Run<unknown>) => until(run, ({ waiting }) => waiting.length > 0);

async function start(
  { client, taskQueue }: TestApp,
  agent: string,
  options: object = {},
  ledger = join(scratch, randomUUID()),
) {
  const workflowId = `${agent}-${randomUUID().slice(0, 8)}`;
  await client.client.workflow.start(agent, { workflowId, taskQueue, args: [ledger, options] });
  return client.get(workflowId);
}

const ownRuns: Recordings = {
  failed: async (app) => ended(await start(app, 'buggy')),
  'failed-in-sub-agent': async (app) => ended(await start(app, 'nested')),
  continued: async (app) => ended(await start(app, 'worker', { alwaysContinueAsNew: true })),
  waiting: async (app) => waiting(await start(app, 'renamed')),
  async cancelled(app) {
    const run = await until(await start(app, 'waiting'), (report) => callsIn(report).length === 2);
    await run.cancel();
    return ended(run);
  },
  async resumed(app) {
    const run = await ended(await start(app, 'thrifty'));
    await run.resume({ budget: { modelCalls: 1 } });
    return ended(run);
  },
};

/** It is retried as if a worker had lacked its agent, overruns, and then its saga asks a person. */
async function overrun(app: TestApp) {
  const run = await start(app, 'stuckAfterWire');
  await run.handle.signal('polder.retry');
  return waiting(run);
}

function faultReply({ tools, prompt }: ScriptedRequest) {
  if (tools.length > 0 && prompt.length === 1) return { toolCalls: [{ name: 'refund', args: {} }] };
  return { text: 'Done.', usage: { inputTokens: 60, outputTokens: 40 } };
}

const faultRuns: Recordings = {
  'overran-open': overrun,
  async 'overran-closed'(app) {
    const run = await overrun(app);
    await run.answer((await run.pending())[0]!.id, 'leave');
    return ended(run);
  },
  'awaited-budget': async (app) => ended(await start(app, 'drafter')),
  'lacked-tool': async (app) => waiting(await start(app, 'biller')),
  paused: async (app) => waiting(await start(app, 'renamesPure')),
  'went-past-an-item': async (app) => {
    const run = await start(app, 'batch', { alwaysContinueAsNew: true });
    return until(
      run,
      (report) => callsIn(report).filter(({ name, status }) => name === 'pay' && status === 'ok').length === 11,
    );
  },
};

const chatting = async ({ client }: TestApp) =>
  waiting((await client.send('chat', 'Hello.', { id: randomUUID() })).run);

const clusterRuns: Recordings = {
  'replaced-memos-open': chatting,
  async 'replaced-memos-closed'(app) {
    const run = await chatting(app);
    await run.cancel();
    return ended(run);
  },
  async 'shortened-ids'({ client }) {
    const run = await client.start('outer', 'Go.', { id: 'r'.repeat(250) });
    while ((await run.pending()).length === 0) await delay(100);
    return run;
  },
};

/** A plain client starts it with labels. It is woken, sets an event aside, takes one, publishes, and waits again. */
async function relaying({ client, taskQueue }: TestApp) {
  const key = `relays-${randomUUID().slice(0, 8)}`;
  const args = ['elsewhere', { caller: 'ann', labels: { customer: 'acme' }, storage: { limit: 1 } }];
  await client.client.workflow.start('relays', { workflowId: key, taskQueue, args });
  const run = await waiting(client.get(key));
  for (const n of ['bad', 1]) await client.publish('settled', { n }, { key });
  return until(run, ({ waiting }) => waiting[0]?.topic === 'rejected');
}

const businessRuns: Recordings = {
  'events-open': relaying,
  async 'events-closed'(app) {
    const run = await relaying(app);
    await app.client.publish('rejected', 'No funds.', { key: run.id });
    return ended(run);
  },
  async 'events-resumed'(app) {
    const run = await waiting(await app.client.start('waitsOnce', null));
    await run.handle.terminate();
    await app.client.publish('settled', { n: 1 }, { key: run.id });
    await run.resume();
    return ended(run);
  },
  callers: async ({ client }) =>
    ended(await client.start('looksDeep', null, { caller: { user: 'boss', since: '2026-01-02' } })),
  async remembered({ client }) {
    await ended((await client.send('chat', 'One.', { id: 'remembered' })).run);
    return ended((await client.send('chat', 'Two.', { id: 'remembered' })).run);
  },
};

const TEST_RUNS: Record<string, Recordings> = {
  [OWN_RUNS]: ownRuns,
  ledger: ledgerRuns,
  faults: faultRuns,
  cluster: clusterRuns,
  business: businessRuns,
  migration: migrationRuns,
  reworded: rewordedRuns,
  repair: repairRuns,
};
const TEST_OPTIONS: Record<string, Partial<TestAppOptions>> = {
  ledger: ledgerOptions,
  faults: { model: scriptedModel(faultReply) },
};

/** An example without samples waits for people: it is recorded as far as its first reply to a message. */
function exampleRuns(name: string): Recordings {
  const file = join(appOf(name), 'sample.json');
  if (!existsSync(file)) {
    const agent = /export const (\w+) = agent\(/.exec(readFileSync(join(appOf(name), 'agents.ts'), 'utf8'))?.[1] ?? '';
    return { [agent]: async ({ client }) => waiting((await client.send(agent, 'Hello.', { id: name })).run) };
  }
  const samples = JSON.parse(readFileSync(file, 'utf8')) as { agent: string; input: unknown }[];
  return Object.fromEntries(
    samples.map(({ agent, input }, index) => [
      `${index + 1}-${agent}`,
      async ({ client }: TestApp) => {
        const run = await client.start(agent, input);
        await run.result();
        return run;
      },
    ]),
  );
}

async function record(name: string, address: string) {
  const folder = join(LATEST_RELEASE, name);
  const fileOf = (run: string) => join(folder, `${run}.json`);
  const runs = Object.entries(TEST_RUNS[name] ?? exampleRuns(name));
  const missing = runs.filter(([run]) => !existsSync(fileOf(run)));
  if (missing.length > 0) {
    const app = await startTestApp({ app: appOf(name), address, ...TEST_OPTIONS[name] });
    try {
      mkdirSync(folder, { recursive: true });
      for (const [run, play] of missing) {
        const history = await (await play(app)).export();
        writeFileSync(fileOf(run), `${JSON.stringify(history, anonymous)}\n`, { flag: 'wx' });
      }
    } finally {
      await app.close();
    }
  }
  console.log(`${folder}: ${missing.length} recorded, ${runs.length - missing.length} kept`);
}

/** It wakes a run, sets an event aside, drops a resend, and continues as new over its updates. */
async function recordMailbox() {
  if (existsSync(mailboxHistory('first'))) return;
  const own = await startEmbeddedServer({ settings: ['history.maxTotalUpdates=10'] });
  const app = await startTestApp({ app: appOf('business'), address: own.address });
  try {
    const { client, taskQueue } = app;
    const key = 'recorded';
    const run = await waiting(await client.start('collects', { ledger: join(scratch, key), count: 100, key }));
    const mailbox = client.client.workflow.getHandle(mailboxId(taskQueue, { topic: 'settled', key }));
    const { runId } = await mailbox.describe();
    for (const n of ['bad', 0, 0]) await client.publish('settled', { n }, { key, id: `event ${n}` });
    for (let n = 1; (await mailbox.describe()).runId === runId; n++) {
      await client.publish('settled', { n }, { key });
      await until(run, ({ waiting }) => waiting.length > 0);
    }
    await client.publish('settled', { n: 0 }, { key });
    await until(run, ({ waiting }) => waiting.length > 0);
    mkdirSync('test/releases/2', { recursive: true });
    for (const segment of MAILBOX_SEGMENTS) {
      const handle = client.client.workflow.getHandle(mailbox.workflowId, segment === 'first' ? runId : undefined);
      const history: unknown = JSON.parse(historyToJSON(await handle.fetchHistory()));
      writeFileSync(mailboxHistory(segment), `${JSON.stringify(history, anonymous)}\n`, { flag: 'wx' });
    }
  } finally {
    await app.close();
    await own.stop();
  }
}

Runtime.install({ logger: new DefaultLogger('ERROR') });
const named = process.argv.slice(2);
const known = [...Object.keys(TEST_RUNS), ...recordedExamples];
const server = await startEmbeddedServer();
try {
  for (const name of named.length > 0 ? named : known) {
    if (!known.includes(name)) throw new Error(`"${name}" is none of ${known.join(', ')}.`);
    await record(name, server.address);
    if (name === 'business') await recordMailbox();
  }
} finally {
  await server.stop();
  rmSync(scratch, { recursive: true, force: true });
}
