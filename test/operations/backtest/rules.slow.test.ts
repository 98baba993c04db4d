// Each run is recorded once on a server, and then back-tested from its export under one edit or another.
import { mkdtempSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import type { Run } from 'polder/client';
import {
  backtest,
  scoreCalls,
  scoreEquality,
  scoreWithJudge,
  scriptedModel,
  type BacktestOptions,
} from 'polder/testing';
import { afterAll, afterEach, describe, expect, test, vi } from 'vitest';
import { reply } from '../../apps/backtest/replies.js';
import { serve } from '../../support/apps.js';
import { readLedger } from '../../support/ledger.js';

const app = 'test/apps/backtest';
const folder = mkdtempSync(join(tmpdir(), 'polder-backtest-'));
const outside = join(folder, 'outside');
vi.stubEnv('OUTSIDE', outside);
const served = await serve(app, { model: scriptedModel(reply) });
const { client } = served;
afterAll(() => rmSync(folder, { recursive: true }));

const until = <T>(holds: () => T | Promise<T>) => vi.waitUntil(holds, { timeout: 90_000, interval: 100 });
const asked = (run: Run<unknown>) => until(async () => (await run.pending())[0]);

async function record(
  id: string,
  agent: string,
  input: unknown,
  drive?: (run: Run<unknown>) => Promise<unknown>,
  options = {},
) {
  await client.client.workflow.start(agent, { workflowId: id, taskQueue: client.taskQueue, args: [input, options] });
  const run = client.get(id);
  if ((await drive?.(run)) !== 'open') await run.result().catch(() => undefined);
  return [id, await run.export()] as const;
}

async function recordResumed(id: string, agent: string) {
  writeFileSync(`${outside}.down`, '');
  return record(id, agent, '40-opened', async (run) => {
    await run.result().catch(() => undefined);
    rmSync(`${outside}.down`);
    await run.resume();
  });
}

const runs = Object.fromEntries([
  await recordResumed('bt-resumed', 'exchange'),
  await recordResumed('bt-lottery', 'lottery'),
  ...(await Promise.all([
    record('bt-plain', 'desk', '40'),
    record('bt-opened', 'desk', '40-opened'),
    record('bt-late', 'desk', '40-late'),
    record('bt-doubt', 'desk', '40-opened-doubt'),
    record('bt-continued', 'desk', '40-opened', undefined, { alwaysContinueAsNew: true }),
    record('bt-approved', 'desk', '400-opened', async (run) => run.approve((await asked(run)).id, { by: 'Eve' })),
    record('bt-asking', 'desk', '400-opened', async (run) => (await asked(run), 'open')),
    record('bt-exchange', 'exchange', '40-opened'),
    record('bt-undone', 'exchange', '40-opened-nowhere'),
    record('bt-batch', 'batch', ['10', '20-opened', '30-late', '40-late']),
    record('bt-screening', 'screening', '40'),
    record('bt-hurried', 'hurried', '40'),
    record('bt-race', 'race', '40-opened'),
    record('bt-lotteries', 'lotteries', '40', undefined, { alwaysContinueAsNew: true }),
    record('bt-stamped', 'stamped', '40'),
    record('bt-checkout', 'checkout', '40', async (run) => run.answer((await asked(run)).id, 'Yes.')),
    record('bt-invalid', 'desk', 40),
    record('bt-cancelled', 'sleeper', '40', async (run) => {
      await until(async () => (await run.ledger())[0]?.status === 'done');
      await run.cancel();
    }),
    record('bt-waits', 'waits', '40', async (run) => {
      await run.send('hello');
      await run.answer((await asked(run)).id, 'red');
      await client.publish('shipped', 'DHL', { key: run.id });
    }),
  ])),
]);
await client.get('bt-asking').cancel();
await served.close();
rmSync(outside);

afterEach(() => expect(readLedger(outside), 'what tools did').toEqual([]));

function play(edits: string, ids: string[], options: BacktestOptions = {}) {
  vi.stubEnv('EDITS', edits);
  const exports = ids.map((id) => runs[`bt-${id}`]!);
  return backtest(exports, { app, model: scriptedModel(reply), ...options });
}

const one = async (edits: string, id: string, options?: BacktestOptions) =>
  (await play(edits, [id], options)).cases[0]!;
const all = Object.keys(runs).map((id) => id.slice(3));
const refundOf = (id: string, amount: number) => ({ tool: 'refund', args: { id, amount } });

test('unchanged code asks no model and changes nothing, however a run went', async () => {
  const report = await play('', all, { trials: 3, model: scriptedModel([]) });
  expect(report.cases.map(({ id, status, reason, trials }) => [id, status, reason, trials.length])).toEqual(
    Object.keys(runs).map((id) => [id, 'same', undefined, 1]),
  );
  expect(report).toMatchObject({ modelCalls: 0, usage: { tokens: { difference: 0, interval: [0, 0] } } });
  const endings = Object.fromEntries(
    report.cases.map(({ id, before }) => [id.slice(3), before?.error?.code ?? before?.ending]),
  );
  expect(endings).toMatchObject({
    ...{ resumed: 'completed', asking: 'waiting', undone: 'app.NoCourier', race: 'completed' },
    ...{ hurried: 'TimedOut', invalid: 'InvalidInput', cancelled: 'cancelled' },
  });
});

test('a model that says the same in a new prompt changes nothing either', async () => {
  const report = await play('params', all);
  expect(report.cases.filter(({ status }) => status !== 'same')).toEqual([]);
  expect(report.modelCalls).toBeGreaterThan(30);
});

describe('a changed write', () => {
  test.each(['opened', 'continued', 'doubt', 'race'])(
    'is shown beside the old one, and the run %s goes on',
    async (id) => {
      const found = await one('half', id);
      const order = id === 'doubt' ? '40-opened-doubt' : '40-opened';
      expect(found).toMatchObject({ status: 'changed', simulated: true, after: { output: 'Refunded.' } });
      expect(found.changes).toMatchObject({
        writes: [
          { tool: 'refund', before: { args: { id: order, amount: 40 } }, after: { args: { id: order, amount: 20 } } },
        ],
        ...{ output: false, path: false, requests: [] },
      });
      expect(found.after?.calls.findLast(({ kind }) => kind === 'write')?.source).toBe('simulated');
    },
  );

  test.each(['exchange', 'resumed'])('is found in the sub-agent of the run %s', async (id) => {
    const { writes, changes } = await one('half', id);
    const held = { tool: 'hold', args: { id: '40-opened' } };
    expect(writes).toEqual({ before: [held, refundOf('40-opened', 40)], after: [held, refundOf('40-opened', 20)] });
    expect(changes.writes[0]?.node).toMatch(/^exchange\/desk\//);
  });

  test('is undone with its new arguments, by no undo', async () => {
    const { status, changes } = await one('half', 'undone');
    expect(status).toBe('changed');
    expect(changes.writes.map(({ tool, after }) => [tool, after?.args])).toEqual([
      ['refund', { id: '40-opened-nowhere', amount: 20 }],
      ['refund.undo', { id: '40-opened-nowhere', amount: 20 }],
    ]);
  });

  test('with no result to go on from ends its branch, and the others still show theirs', async () => {
    const found = await one('late,half', 'batch');
    expect(found).toMatchObject({ status: 'offRecord', reason: expect.stringContaining('this call of refund') });
    expect(found.changes.writes.map(({ before, after }) => [before?.args, after?.args])).toEqual([
      [refundOf('20-opened', 20).args, refundOf('20-opened', 10).args],
      [undefined, refundOf('30-late', 30).args],
      [undefined, refundOf('40-late', 40).args],
    ]);
  });

  test("goes on with the test's function, if there is one", async () => {
    const found = await one('late', 'late', { tools: { refund: ({ amount }) => ({ paid: amount }) } });
    expect(found).toMatchObject({ status: 'changed', simulated: true, changes: { output: true } });
    expect([found.before?.output, found.after?.output]).toEqual(['Sorry.', 'Refunded.']);
  });

  test('is one that is now made twice, first by an earlier node', async () => {
    const found = await one('twice', 'checkout');
    expect(found.status).toBe('offRecord');
    expect(found.changes.writes).toEqual([expect.objectContaining({ after: { args: refundOf('40', 40).args } })]);

    const { changes } = await one('twice,broken', 'checkout', { tools: { refund: () => ({ paid: 40 }) } });
    expect(changes.writes.map(({ tool }) => tool)).toEqual(['refund', 'refund.undo', 'hold.undo', 'refund.undo']);
  });

  test('is one that now comes before a write that it followed', async () => {
    const { args } = refundOf('40', 40);
    expect(await one('swapped', 'checkout')).toMatchObject({
      status: 'changed',
      changes: { writes: [{ tool: 'refund', before: { args }, after: { args }, overtakes: 'hold' }] },
    });
  });

  test('is one that the schema now refuses', async () => {
    const { writes, changes } = await one('cap', 'plain');
    expect(writes).toEqual({ before: [refundOf('40', 40)], after: [] });
    expect(changes.writes).toMatchObject([{ before: { args: { amount: 40 } } }]);
  });
});

test('code that now fails is counted, and its saga undoes nothing', async () => {
  const found = await one('broken', 'exchange', { liveReads: true });
  expect(found).toMatchObject({ status: 'failed', reason: expect.stringContaining('app.Broken') });
  expect(found.changes.writes.map(({ tool }) => tool)).toEqual(['refund.undo', 'hold.undo']);
  expect(found.scores).toEqual({ sameWrites: { before: 1, after: 0 } });
});

describe('an approval', () => {
  test('holds for the same arguments, and passes to no others', async () => {
    expect(await one('params', 'approved')).toMatchObject({
      status: 'same',
      after: { requests: [{ action: 'approve' }] },
    });
    const found = await one('half', 'approved', { answer: () => ({ action: 'approve' }) });
    expect(found).toMatchObject({ status: 'changed', writes: { after: [] }, after: { ending: 'waiting' } });
    expect(found.changes).toMatchObject({
      writes: [{ before: { args: { amount: 400 } }, after: { args: { amount: 200 } }, needsApproval: true }],
      requests: [{ kind: 'approval', tool: 'refund', args: { amount: 200 } }],
      output: false,
    });
  });

  test('is new if the rule has changed', async () => {
    const report = await play('strict', ['plain']);
    expect(report).toMatchObject({
      modelCalls: 0,
      cases: [{ status: 'changed', changes: { requests: [{ tool: 'refund' }] } }],
    });
  });
});

test.each([
  ['lax', 'approved', { kind: 'approval', tool: 'refund', args: { amount: 400 }, action: 'approve' }],
  ['unasked', 'checkout', { kind: 'question', question: 'Is it in order?' }],
])('a payment that nobody is asked about any more is a change: %s', async (edit, id, request) => {
  expect(await one(edit, id)).toMatchObject({
    status: 'changed',
    changes: { writes: [], requests: [{ ...request, dropped: true }] },
    scores: { sameWrites: { before: 1, after: 0 } },
  });
});

test('a read that the record lacks ends the case, unless reads may be live', async () => {
  const found = await one('padded', 'plain');
  expect(found).toMatchObject({ status: 'offRecord', changes: { writes: [], output: false, path: false } });
  expect(found.reason).toMatch(/no read findOrder {"id":"040"}/);

  const live = await one('padded', 'plain', { liveReads: true });
  expect(live.status).toBe('same');
  expect(live.after?.calls.find(({ kind }) => kind === 'read')?.source).toBe('live');
  expect(readLedger(outside)).toEqual(['find 040']);
  rmSync(outside);
});

test('replies are reused up to the first request that differs', async () => {
  const { modelCalls, cases } = await play('cap', ['plain']);
  const sources = cases[0]?.after?.calls.flatMap(({ kind, source }) => (kind === 'model' ? [source] : []));
  expect([modelCalls, sources]).toEqual([1, ['recorded', 'recorded', 'live']]);
  expect((await play('', ['plain'], { resample: true })).modelCalls).toBe(3);
});

test('"set" holds a value against the node that stores it', async () => {
  const found = await one('', 'screening', { set: { risk: 0.9 } });
  expect(found).toMatchObject({ status: 'changed', writes: { after: [] }, changes: { output: true, path: true } });
  expect(found.after?.output).toBe('Rejected.');
  expect((await one('', 'screening', { set: { risk: 0.2 } })).status).toBe('same');
  await expect(one('', 'screening', { set: { rsik: 1 } })).rejects.toThrow(/Did you mean "risk"/);
  await expect(one('', 'screening', { set: { risk: 'high' } })).rejects.toMatchObject({ code: 'InvalidStorageValue' });
});

test('a declared rename is no change', async () => {
  expect((await one('renamed', 'screening')).status).toBe('same');
});

test('people, messages, events and time are played back', async () => {
  const reworded = await one('reworded', 'waits');
  expect(reworded).toMatchObject({
    simulated: true,
    after: { replies: ['hello, red, DHL'] },
    changes: { output: false },
  });
  expect(reworded.changes.requests).toMatchObject([{ question: 'What colour?', action: 'answer' }]);
  expect((await one('patient', 'waits')).after).toMatchObject({ output: 'Waited.' });
  expect((await one('publishes', 'waits')).changes.writes).toMatchObject([{ tool: 'publish shipped' }]);
});

test("a provider's outage fails a case, and is no change", async () => {
  const found = await one('half', 'plain', { model: scriptedModel([]) });
  expect(found).toMatchObject({ status: 'failed', reason: expect.stringContaining('ModelFailed') });
  expect(found.changes).toEqual({ writes: [], output: false, path: false, requests: [] });
});

test('trials are averaged by case, and the worst is shown', async () => {
  let runsBegun = 0;
  const unsteady = scriptedModel((request) => {
    if (request.prompt.length === 2) runsBegun++;
    return runsBegun === 2 && request.prompt.length === 4
      ? { toolCalls: [{ name: 'refund', args: { id: '40', amount: 1 } }] }
      : reply(request);
  });
  const { cases, scores } = await play('params', ['plain'], { model: unsteady, trials: 4 });
  expect(cases).toMatchObject([{ status: 'changed', trials: ['same', 'changed', 'same', 'same'] }]);
  expect(scores.sameWrites).toMatchObject({ cases: 1, before: 1, after: 0.75, verdict: 'tooFewCases' });
});

test('a trial that leaves the record hides no write that another has changed', async () => {
  let runsBegun = 0;
  const astray = scriptedModel((request) =>
    request.prompt.length === 2 && ++runsBegun === 1
      ? { toolCalls: [{ name: 'findOrder', args: { id: 'other' } }] }
      : reply(request),
  );
  expect(await one('half', 'opened', { model: astray, trials: 2 })).toMatchObject({
    status: 'offRecord',
    trials: ['offRecord', 'changed'],
    writes: { after: [refundOf('40-opened', 20)] },
    changes: { writes: [{ tool: 'refund' }] },
  });
});

describe('scorers', () => {
  const scorers = {
    same: scoreEquality(),
    looksFirst: scoreCalls(['findOrder', 'refund'], { never: ['hold'] }),
    firm: scoreWithJudge({ model: 'openai-chat/desk', task: 'It does not apologise.' }),
  };

  test('score both sides, and a judge is asked once about sides that are alike', async () => {
    const { cases, modelCalls } = await play('sorry', ['plain', 'late'], { scorers });
    expect(cases.map(({ scores }) => scores)).toEqual([
      { same: { before: 1, after: 0 }, looksFirst: { before: 1, after: 1 }, firm: { before: 1, after: 0 } },
      { same: { before: 1, after: 1 }, looksFirst: { before: 0, after: 0 }, firm: { before: 0, after: 0 } },
    ]);
    expect(modelCalls).toBe(3 + 2 + 2 + 1);
  });

  test('count a case that left the record as 0', async () => {
    const { scores } = await play('padded', ['plain', 'screening'], { scorers: { any: () => true } });
    expect(scores.any).toMatchObject({ cases: 2, before: 1, after: 0.5 });
  });

  test.each([
    [() => 7, 'gave 7. Return true, false or a number from 0 to 1'],
    [() => Promise.reject(new Error('No key.')), 'threw: No key.'],
  ])('that are faulty fail the case', async (faulty, message) => {
    const found = await one('half', 'opened', { scorers: { faulty } });
    expect(found.changes.writes).toHaveLength(1);
    expect(found).toMatchObject({ status: 'failed', reason: expect.stringContaining(`"faulty" ${message}`) });
  });
});

describe('spend', () => {
  const ids = ['plain', 'opened', 'late', 'continued', 'screening'];

  test('is estimated from the record by a dry run, at the prices of the model that would be asked', async () => {
    const dry = await play('half', ids, { dryRun: true, trials: 2, model: scriptedModel([]) });
    const { spent } = await play('half', ids, { trials: 2 });
    expect(dry).toMatchObject({
      modelCalls: 0,
      counts: { same: 1, notRun: 4 },
      estimate: { cases: 4, modelCalls: 22 },
    });
    expect(dry.stopped).toBeUndefined();
    expect(spent.modelCalls).toBe(22);
    expect(dry.estimate!.cost! / spent.cost!).toBeCloseTo(1, 0);
    const dear = await play('', ids, { dryRun: true, trials: 2, model: 'openai-chat/dear' });
    expect(dear.estimate?.cost).toBeCloseTo(2 * dry.estimate!.cost!);
  });

  test('stops with the call that reaches the cap, and cases that need no model are still played', async () => {
    const model = scriptedModel((request) => {
      const given = reply(request);
      return { ...(typeof given === 'string' ? { text: given } : given), usage: { inputTokens: 100, outputTokens: 0 } };
    });
    const report = await play('half', ids, { model, budget: { cost: 0.45 } });
    expect(report).toMatchObject({ stopped: 'spendCap', modelCalls: 5, gate: { verdict: 'tooFewCases' } });
    expect(model.requests).toHaveLength(5);
    expect(report.cases.length + report.counts.notRun).toBe(5);
    expect(report.cases.at(-1)?.id).toBe('bt-screening');
  });

  test('cannot be capped by cost without prices', async () => {
    const capped = play('', ids, { model: 'demo/any', budget: { cost: 1 } });
    await expect(capped).rejects.toMatchObject({ code: 'InvalidConfig', message: expect.stringContaining('demo/any') });
  });
});

test('a sub-agent whose history is gone counts as it reported, and the case says so', async () => {
  const exported = runs['bt-exchange']!;
  const lacking = { ...exported, polder: { ...exported.polder, others: [] } };
  vi.stubEnv('EDITS', 'half');
  const [found] = (await backtest([lacking], { app })).cases;
  expect(found).toMatchObject({ status: 'same', notes: [expect.stringContaining('sub-agent desk is not at hand')] });
  expect(found?.writes.before).toContainEqual(refundOf('40-opened', 40));
});

test('a run whose oldest histories are gone is played from its carried state', async () => {
  const exported = runs['bt-continued']!;
  const lacking = { ...exported, polder: { ...exported.polder, others: exported.polder.others.slice(2) } };
  vi.stubEnv('EDITS', '');
  const { cases, modelCalls } = await backtest([lacking], { app, model: scriptedModel([]) });
  expect(cases).toMatchObject([{ status: 'same', input: '40-opened', notes: [expect.stringContaining('are gone')] }]);
  expect([modelCalls, cases[0]?.writes.after]).toEqual([0, [refundOf('40-opened', 40)]]);
});
