// Cases with no history, and files as people save and damage them. No server is asked.
import { readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { gzipSync } from 'node:zlib';
import { backtest, scriptedModel, type BacktestOptions } from 'polder/testing';
import { afterEach, beforeEach, expect, test, vi } from 'vitest';
import { reply } from '../../apps/backtest/replies.js';
import { tempFolder } from '../../support/folders.js';
import { readLedger } from '../../support/ledger.js';

const tools = { findOrder: () => ({ total: 40 }), refund: () => ({ paid: 40 }) };
const desk = { app: 'test/apps/backtest', agent: 'desk', tools };
const play = (cases: Parameters<typeof backtest>[0], options: BacktestOptions = {}) =>
  backtest(cases, { ...desk, model: scriptedModel(reply), ...options });
const refunded = { input: '40', expected: 'Refunded.' };

function saved(content: string | Uint8Array, name = 'cases.jsonl') {
  const file = join(tempFolder(), name);
  writeFileSync(file, content);
  return file;
}

beforeEach(() => void vi.stubEnv('OUTSIDE', join(tempFolder(), 'outside')));
afterEach(() => expect(readLedger(process.env.OUTSIDE!), 'what tools did').toEqual([]));

test('a case is held to what is expected, with the tools of the test', async () => {
  const { cases, scores } = await play([refunded, { id: 'late', input: '40-late', expected: 'Refunded.' }]);
  expect(cases.map(({ id, status, writes }) => [id, status, writes.after])).toEqual([
    ['case 1', 'same', [{ tool: 'refund', args: { id: '40', amount: 40 } }]],
    ['late', 'changed', []],
  ]);
  expect(scores).toMatchObject({ asExpected: { cases: 2, before: 1, after: 0.5 } });
});

test('a tool that the test does not give is not run', async () => {
  const { cases } = await play([refunded], { tools: { findOrder: tools.findOrder }, liveReads: true });
  expect(cases).toMatchObject([{ status: 'offRecord', writes: { after: [{ tool: 'refund' }] } }]);
  await expect(play([refunded], { tools: { refnd: () => 1 } })).rejects.toThrow('Did you mean "refund"?');
});

test('sub-agents and sagas run no tool either', async () => {
  const findCourier = () => Promise.reject(new Error('Nobody.'));
  const { cases } = await play([{ input: '40' }], {
    agent: 'exchange',
    tools: { ...tools, hold: () => 1, findCourier },
  });
  const calls = cases[0]?.after?.calls.filter(({ kind }) => kind === 'write' || kind === 'undo');
  expect(calls?.map(({ kind, name, source }) => `${kind} ${name} ${source}`)).toEqual(
    ['write hold', 'write refund', 'undo refund', 'undo hold'].map((call) => `${call} simulated`),
  );
});

test('the test plays the people, or else the case waits', async () => {
  const large = [{ ...refunded, input: '400' }];
  expect((await play(large)).cases).toMatchObject([{ status: 'changed', after: { ending: 'waiting' } }]);
  expect((await play(large, { answer: () => ({ action: 'approve' }) })).cases).toMatchObject([{ status: 'same' }]);
});

test('a conversation gets its messages, and then waits', async () => {
  const { cases } = await play([{ input: '', messages: ['a', 'b'] }], { agent: 'echo' });
  expect(cases).toMatchObject([{ status: 'same', after: { ending: 'waiting', replies: ['a!', 'b!'] } }]);
});

test('an earlier report is the before, by id', async () => {
  const cases = [
    { id: 'opened', input: '40-opened', expected: 'Refunded.' },
    { id: 'late', input: '40-late', expected: 'Refunded.' },
    { id: 'plain', ...refunded },
  ];
  const baseline = JSON.parse(JSON.stringify(await play(cases)));
  vi.stubEnv('EDITS', 'half,late');
  const report = await play(cases.toReversed(), { baseline });
  expect(report.cases.map(({ id, status, changes }) => [id, status, changes.writes.length])).toEqual([
    ['plain', 'same', 0],
    ['late', 'changed', 1],
    ['opened', 'changed', 1],
  ]);
  expect(report.scores.asExpected).toMatchObject({ before: 2 / 3, after: 1 });
});

const lines = ['', JSON.stringify({ ...refunded, input: '40 ü\u2028一' }), '  ', JSON.stringify(refunded), '', ''];

test.each([
  ['LF', lines.join('\n')],
  ['a BOM and CRLF', `\ufeff${lines.join('\r\n')}`],
  ['no final newline', lines.join('\n').trimEnd()],
  ['UTF-16', Buffer.from(`\ufeff${lines.join('\r\n')}`, 'utf16le')],
])('a file with %s gives the same cases', async (_how, content) => {
  const { cases, unreadable } = await play([saved(content)]);
  expect(unreadable).toEqual([]);
  expect(cases.map(({ id, input, status }) => [id, input, status])).toEqual([
    ['cases.jsonl:2', '40 ü\u2028一', 'same'],
    ['cases.jsonl:4', '40', 'same'],
  ]);
});

test('each bad line is named, and the rest run', async () => {
  const bad = {
    '{"input": "40"': 'It is not JSON',
    '{"input": "40"} // why': 'JSON has no comments',
    '{"input": "40", "expect": 1}': 'Did you mean "expected"?',
    '{"expected": 1}': 'It has no "input"',
    '{"input": 40}': 'Its input is not valid',
    '{"input": "40", "agent": "dsk"}': 'Did you mean "desk"?',
    '{"input": "40", "messages": "hi"}': 'a list of texts',
    '{"input": "40", "id": "good"}': 'Another case has the id "good"',
    '["40"]': 'It is a list',
    null: 'It is null',
  };
  const file = saved([JSON.stringify({ ...refunded, id: 'good' }), ...Object.keys(bad)].join('\n'));
  const report = await play([file, saved(Buffer.from('{"input": "Zürich"}', 'latin1'))]);
  expect(report.unreadable.map(({ source, error }) => [source.replace(file, ''), error.message])).toEqual([
    ...Object.values(bad).map((message, index) => [`:${index + 2}`, expect.stringContaining(message)]),
    [expect.stringMatching(/:1$/), expect.stringContaining('Save the file as UTF-8')],
  ]);
  expect(report).toMatchObject({ counts: { same: 1, unreadable: 11 }, gate: { verdict: 'tooFewCases' } });
});

test('a compressed file and a list of cases are each named once', async () => {
  const { unreadable } = await play([saved(gzipSync(lines.join('\n'))), saved('[{"input": "1"},\n{"input": "2"}]')]);
  expect(unreadable.map(({ error }) => error.message)).toEqual([
    expect.stringContaining('may be compressed'),
    expect.stringContaining('one to a line'),
  ]);
});

const history = JSON.parse(readFileSync('test/histories/refunds/1-helpDesk.json', 'utf8'));
const other = 'test/histories/refunds/2-tickets.json';
const refunds = { app: 'examples/refunds' };

test('a damaged export is named and counted, and the rest run', async () => {
  const folder = tempFolder({
    'a-cut.json': JSON.stringify(history).slice(0, 2_000),
    'b-empty.json': '',
    'c-gap.json': JSON.stringify({ ...history, events: history.events.toSpliced(3, 1) }),
    'd-indented.json': JSON.stringify(history, null, 2),
    'e-again.json': JSON.stringify(history),
    'notes.txt': 'No case.',
  });
  const { cases, unreadable } = await backtest([folder, 'nowhere.json', other], refunds);
  expect(cases.map(({ agent, status }) => `${agent} ${status}`)).toEqual(['helpDesk same', 'tickets same']);
  expect(unreadable.map(({ source, error }) => `${source.replace(folder, '')} ${error.code} ${error.message}`)).toEqual(
    [
      expect.stringMatching(/^.a-cut.json:1 InvalidHistory .*cut short/),
      expect.stringMatching(/^.b-empty.json .*it is empty/),
      expect.stringMatching(/^.c-gap.json:1 InvalidHistory .*event 4 is missing/),
      expect.stringMatching(/^nowhere.json .*there is no such file/),
    ],
  );
});

test('a run that was exported while open is played again from a later export', async () => {
  const [open, closed] = ['open', 'closed'].map((when) => `test/histories/release-1/approvals-waiting.${when}.json`);
  const endings = async (files: string[]) =>
    (await backtest(files, { app: 'test/releases/1/app' })).cases.map(({ before }) => before?.ending);
  expect(await endings([open!, closed!, closed!])).toEqual(['waiting', 'completed']);
  expect(await endings([closed!, open!])).toEqual(['completed']);
});

test('filters choose among files too, and say so if none is left', async () => {
  expect((await backtest([history, other], { ...refunds, agent: 'tickets' })).cases).toHaveLength(1);
  expect((await backtest([history, other], { ...refunds, limit: 1 })).cases).toMatchObject([{ agent: 'helpDesk' }]);
  await expect(backtest([other], { ...refunds, labels: { team: 'eu' }, since: new Date(0) })).rejects.toMatchObject({
    code: 'UnknownRun',
    message: expect.stringContaining('since 1970-01-01T00:00:00.000Z, label team=eu'),
  });
});

test('a run of an agent that the app has lost is a failed case', async () => {
  const { cases } = await backtest([other], { app: desk.app });
  expect(cases).toMatchObject([{ status: 'failed', reason: expect.stringContaining('no agent "tickets"') }]);
});

test.each([
  [{ trials: 0 }, 'trials'],
  [{ margin: 5 }, 'margin'],
  [{ budget: { costs: 1 } }, 'budget'],
  [{ since: 'yesterday' }, 'since'],
  [{ scorers: { a: 1 } }, 'scorers.a'],
  [{ baseline: {} }, 'baseline'],
])('the option %j is refused', async (options, name) => {
  await expect(play([refunded], options as never)).rejects.toMatchObject({
    code: 'InvalidInput',
    message: expect.stringContaining(name),
  });
});

test("the docs' test passes", async () => {
  // #region backtest
  const report = await backtest(['test/histories/refunds'], { app: 'examples/refunds' });
  expect(report.cases.map(({ status }) => status)).toEqual(['same', 'same']);
  expect(report.modelCalls).toBe(0);
  // #endregion
});

test('an id needs a client', async () => {
  await expect(play(['desk-1'])).rejects.toThrow('Pass the option "client"');
});
