// 200 runs on a real server, and the command against a provider on loopback.
import { cpSync, mkdtempSync, readdirSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { backtest, scriptedModel, type BacktestReport } from 'polder/testing';
import { afterAll, afterEach, beforeEach, expect, test, vi } from 'vitest';
import { reply } from '../apps/backtest/replies.js';
import { serve } from '../support/apps.js';
import { onSuiteServer, polder, startPolder } from '../support/cli.js';
import { projectRoot, tempFolder } from '../support/folders.js';
import { readLedger } from '../support/ledger.js';
import { startStandIn } from '../support/stand-in.js';

const folder = mkdtempSync(join(tmpdir(), 'polder-backtest-'));
const [app, outside, set] = ['app', 'outside', 'runs.jsonl'].map((name) => join(folder, name)) as [
  string,
  string,
  string,
];
cpSync(join(projectRoot, 'test/apps/backtest'), app, { recursive: true });

let beforeReply = (): unknown => undefined;
const standIn = await startStandIn({ reply: async (request) => (await beforeReply(), reply(request)) });
vi.stubEnv('OUTSIDE', outside);
const served = await serve('test/apps/backtest', { model: scriptedModel(reply) });
const { client, taskQueue } = served;

// Every tenth is an exchange: a saga around a sub-agent, and every twentieth is undone.
const OPENED = [3, 40, 50, 77, 101, 150, 199];
const idOf = (number: number) => `order-${`${number}`.padStart(3, '0')}`;
await Promise.all(
  Array.from({ length: 200 }, async (_none, number) => {
    const order = `${20 + (number % 50)}-${number}${OPENED.includes(number) ? '-opened' : ''}${number % 20 ? '' : '-nowhere'}`;
    const args = [order, { labels: { region: number < 20 ? 'eu' : 'us' } }];
    const agent = number % 10 ? 'desk' : 'exchange';
    await client.client.workflow.start(agent, { workflowId: idOf(number), taskQueue, args });
    await client
      .get(idOf(number))
      .result()
      .catch(() => undefined);
  }),
);
await vi.waitUntil(async () => (await client.list({ status: 'running' })).length === 0, {
  timeout: 60_000,
  interval: 500,
});
const paid = readLedger<string>(outside);
rmSync(outside);

afterAll(async () => {
  await served.close();
  await standIn.close();
  rmSync(folder, { recursive: true });
});
beforeEach(() => {
  standIn.requests.length = 0;
  beforeReply = () => undefined;
});
afterEach(() => expect(readLedger(outside), 'what tools did').toEqual([]));

const env = (EDITS = '') => ({ ...standIn.env, ...onSuiteServer(taskQueue), OUTSIDE: outside, EDITS });
const command = (edits: string, ...args: string[]) => polder([...args, '--app', app], { env: env(edits) });

async function reportOf(edits: string, ...args: string[]) {
  const { code, stdout } = await command(edits, 'backtest', ...args, '--json');
  return { code, ...(JSON.parse(stdout) as BacktestReport) };
}

test('over 200 runs, unchanged code makes no model call and reports no change', async () => {
  expect(paid.filter((line) => line.startsWith('refund'))).toHaveLength(200);
  expect(paid.filter((line) => line.startsWith('undo'))).toHaveLength(20);
  const report = await reportOf('', '--since', '1d', '--gate', '0.05');
  expect(report).toMatchObject({ code: 0, modelCalls: 0, counts: { same: 200 }, gate: { verdict: 'noWorse' } });
  expect(standIn.requests).toEqual([]);
  expect(report.cases.find(({ id }) => id === idOf(1))?.writes).toEqual({
    before: [{ tool: 'refund', args: { id: '21-1', amount: 21 } }],
    after: [{ tool: 'refund', args: { id: '21-1', amount: 21 } }],
  });
  const [saved = ''] = readdirSync(join(app, '.polder/backtests'));
  expect(JSON.parse(readFileSync(join(app, '.polder/backtests', saved), 'utf8')).cases).toEqual(report.cases);
});

test('export saves them as a set', async () => {
  const { code, stderr } = await command('', 'export', '--since', '1d', '--out', set);
  expect([code, stderr]).toEqual([0, expect.stringContaining('Wrote 200 runs')]);
  const some = await command('', 'export', idOf(1), 'unknown', idOf(10));
  expect([some.code, some.stderr]).toEqual([1, expect.stringContaining('unknown is left out: UnknownRun')]);
  const piped = await polder(['backtest', '-', '--app', app], { stdin: some.stdout });
  expect(piped.stdout).toContain('2 cases: 2 same.');
});

test('from that file and with no server, a prompt edit names exactly the 7 refunds that it alters', async () => {
  const noServer = { ...env('half'), TEMPORAL_ADDRESS: undefined };
  const args = ['backtest', set, '--app', app, '--live-reads', '--gate', '0.01', '--json'];
  const { code, stdout } = await polder(args, { env: noServer });
  const { cases, counts, modelCalls, gate } = JSON.parse(stdout) as BacktestReport;
  expect(cases.flatMap(({ id, status }) => (status === 'same' ? [] : [id])).sort()).toEqual(OPENED.map(idOf));
  expect({ code, counts, modelCalls, gate }).toMatchObject({
    code: 1,
    counts: { changed: 7 },
    modelCalls: 600,
    gate: { verdict: 'worse' },
  });
  expect(standIn.requests).toHaveLength(600);
  expect(readdirSync(join(app, '.polder'))).toEqual(['.gitignore', 'backtests']);
});

test('the text puts changed writes first, and too few cases exit with 3', async () => {
  const page = join(folder, 'report.html');
  const { code, stdout } = await command('half', 'backtest', idOf(3), idOf(4), '--gate', '0.05', '--html', page);
  expect(readFileSync(page, 'utf8')).toContain('"after":{"args":{"id":"23-3-opened","amount":11.5}}');
  expect(stdout.split('\n').slice(0, 3)).toEqual([
    'Writes change in 1 of 2 cases',
    expect.stringMatching(/^ {2}CASE +TOOL +BEFORE +AFTER$/),
    '  order-003  refund  {"id":"23-3-opened","amount":23}  {"id":"23-3-opened","amount":11.5}  simulated',
  ]);
  expect(stdout).toMatch(/tokens .*\n +cost .*\n\n2 cases: 1 same, 1 changed.\n.*6 model calls.*\n.*too few cases.\n$/);
  expect(code).toBe(3);
});

test('runs are chosen by agent, label and time, and no match names the filters', async () => {
  const chosen = await backtest([], { app, client, agent: 'exchange', labels: { region: 'eu' }, since: new Date(0) });
  expect(chosen.cases.map(({ id }) => id).sort()).toEqual([idOf(0), idOf(10)]);
  for (const name of ['backtest', 'export']) {
    const { code, stderr } = await command('', name, '--agent', 'desk', '--label', 'region=mars');
    expect([code, stderr]).toEqual([
      1,
      expect.stringMatching(/UnknownRun: No run .* matches agent desk, label region=mars/),
    ]);
  }
});

const twelve = [11, 12, 13, 14, 15, 16, 17, 18, 19, 21, 22, 23].map(idOf);

test.each(['SIGINT', 'SIGKILL'] as const)('after %s it goes on, and pays for no reply again', async (signal) => {
  const args = [...twelve, '--concurrency', '2'];
  const started = startPolder(['backtest', ...args, '--app', app], { env: env('half') });
  beforeReply = async () => {
    if (standIn.requests.length !== 20) return;
    started.child.kill(signal);
    if (signal === 'SIGINT') await expect.poll(started.stderr).toContain('Waiting for the calls in flight');
  };
  const { code, stdout } = await started.ended;
  if (signal === 'SIGINT') expect([code, stdout]).toEqual([130, expect.stringContaining('It was interrupted')]);

  const report = await reportOf('half', ...args);
  expect(report).toMatchObject({ code: 0, counts: { same: 12 } });
  expect(report.modelCalls + report.spent.kept).toBe(36);
  // A kill loses the calls in flight, and no others.
  expect(standIn.requests.length).toBeLessThanOrEqual(signal === 'SIGINT' ? 36 : 38);
  expect(readdirSync(join(app, '.polder/backtests/calls'))).toEqual([]);
});

test('a dry run estimates, a cap stops, and the same command goes on', async () => {
  const dry = await command('half', 'backtest', ...twelve, '--dry-run');
  expect([dry.code, dry.stdout]).toEqual([0, expect.stringContaining('would make about 36 model calls')]);
  expect(standIn.requests).toEqual([]);
  const capped = await reportOf('half', ...twelve, '--max-tokens', '1');
  expect(capped).toMatchObject({ code: 1, stopped: 'spendCap', modelCalls: 1, counts: { notRun: 12 } });
  expect(await reportOf('half', ...twelve)).toMatchObject({ code: 0, modelCalls: 35, spent: { kept: 1 } });
});

test("the docs' scorers and cases pass", async () => {
  const example = tempFolder();
  cpSync(join(projectRoot, 'examples/refunds'), example, {
    recursive: true,
    filter: (path) => !path.includes('.polder'),
  });
  const args = ['backtest', 'cases.jsonl', '--agent', 'helpDesk', '--scorers', 'scorers.ts'];
  const { code, stdout } = await polder(args, { cwd: example });
  expect([code, stdout]).toEqual([0, expect.stringMatching(/neverOverpays +1.000 +1.000.*3 cases: 3 same/s)]);
});

test("a run's text cannot steer the terminal", async () => {
  const file = join(folder, 'escape.jsonl');
  writeFileSync(file, JSON.stringify({ id: 'a\u001b[2J\nb', input: '1\u001b[2J' }));
  const { stdout } = await command('', 'backtest', file, '--agent', 'desk');
  expect(stdout).toContain('a\\u001b[2J b');
  expect(stdout).not.toContain('\u001b');
});
