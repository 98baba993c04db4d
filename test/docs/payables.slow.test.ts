// examples/payables does what docs/payables.md shows. The tests of a group follow one another, as the page does.
import { readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { afterAll, beforeAll, describe, expect, it, vi } from 'vitest';
import { invoiceReader } from '../../examples/payables/demo/invoice-reader.js';
import { sentFiles } from '../support/stand-in-request.js';
import { startStandIn, type StandIn } from '../support/stand-in.js';
import { startDemo, type Demo } from './payables-demo.js';

const withoutIds = (text: string) => text.replace(/\b[0-9a-f]{32}\b/g, 'ID');
const page = withoutIds(readFileSync('docs/payables.md', 'utf8'));
const blockWith = (text: string) => page.split(/^```.*\n/m).find((block) => block.includes(text))!;
const sample = (name: string) => readFileSync(`examples/payables/demo/invoices/${name}`);
const STATEMENT = 'curl -s 127.0.0.1:3001/statement';

let demo: Demo;

/** Every command of the page, in order, with what it prints. */
const session = [...page.matchAll(/^\$ (.+)\n((?:(?!\$ |```).*\n)*)/gm)].map(([, command, shown]) => ({
  command,
  shown,
}));

/** Runs the page's next command. The statement is read until the bank has caught up. */
async function follow(start: string) {
  const { command, shown } = session.shift()!;
  expect(command).toContain(start);
  if (command === STATEMENT) await expect.poll(statement).toBe(shown);
  const { code, stdout, stderr } = await demo.shell(command);
  expect([withoutIds(stdout), code], stderr).toEqual([shown, 0]);
  return stderr;
}

const statement = async () => (await demo.shell(STATEMENT)).stdout;
const runPath = (id: string) => `/runs/${encodeURIComponent(id)}`;
const json = async (user: string, path: string) => (await demo.api(user, path)).json();
const runIds = async (user: string, filter = '') =>
  (await json(user, `/runs${filter}`)).runs.map(({ id }) => id).sort();
const answer = (user: string, id: string, requestId: string, decision: string) =>
  demo.api(user, `${runPath(id)}/answer`, { requestId, action: 'answer', value: { decision } });

function requestOf(user: string, id: string, assignee?: string) {
  const find = async () =>
    (await json(user, '/requests')).requests.find((open) => open.runId === id && open.assignee === assignee);
  return vi.waitUntil(find, { timeout: 60_000, interval: 200 });
}

async function outcomeOf(id: string) {
  const events = await (await demo.api(id.startsWith('acme') ? 'amy' : 'gil', `${runPath(id)}/events`)).text();
  return JSON.parse(events.match(/(?<=^data: ).*/gm)!.at(-1)!).output;
}

function send(user: string, name: string, body: Buffer) {
  return fetch(`${demo.webUrl}/invoices/${name}`, { method: 'PUT', headers: { cookie: `user=${user}` }, body });
}

function expectSamplesAsShown() {
  expect(demo.stdout().replace(/^The studio.*\n/m, '')).toBe(blockWith('acme:paper-reminder.pdf'));
  expect(demo.stderr()).not.toContain('Query not found');
}

describe('offline', { timeout: 300_000 }, () => {
  beforeAll(async () => {
    demo = await startDemo();
    return demo.stop;
  });

  it('starts with one command, and deals with the samples', expectSamplesAsShown);

  it("keeps each tenant from the other's runs, and a clerk from approving", async () => {
    await expect.poll(() => runIds('gwen')).toEqual(['globex:desks.pdf', 'globex:pumps.pdf']);
    const desks = await requestOf('ann', 'acme:desks.pdf', 'approver');
    const refusals = await Promise.all([
      demo.api('gwen', runPath('acme:desks.pdf')),
      demo.api('gwen', `${runPath('acme:paper.pdf')}/ledger`),
      answer('gus', 'acme:desks.pdf', desks.id, 'pay'),
      answer('amy', 'acme:desks.pdf', desks.id, 'pay'),
      demo.api('nobody', '/runs'),
    ]);
    expect(refusals.map(({ status }) => status)).toEqual([404, 404, 404, 403, 401]);
    expect((await demo.api('art', '/runs', { agent: 'payInvoice', input: {} })).ok).toBe(false);
  });

  it('joins an upload that comes again, and refuses bad uploads and unsigned webhooks', async () => {
    const body = JSON.stringify({ id: 'T9', reference: 'any', status: 'settled' });
    const responses = await Promise.all([
      send('ann', 'paper.pdf', sample('paper.pdf')),
      send('amy', 'paper.pdf', sample('toner.pdf')),
      send('amy', 'note.pdf', Buffer.from('Please pay.')),
      send('nobody', 'toner.pdf', sample('toner.pdf')),
      fetch(`${demo.webUrl}/webhooks/bank`, { method: 'POST', body }),
      fetch(`${demo.webUrl}/webhooks/bank`, { method: 'POST', body, headers: { 'bank-signature': '0'.repeat(64) } }),
    ]);
    expect(responses.map(({ status }) => status)).toEqual([202, 409, 415, 401, 401, 401]);
  });

  it('pays once though the worker is killed in mid-payment', async () => {
    for (const command of ['hang', 'toner.pdf', 'statement', 'polder ledger']) await follow(command);
    expect(session.shift()!.command).toMatch(/^kill -9 /);
    process.kill(Number(/Process (\d+) has opened the books/.exec(demo.stderr())![1]), 'SIGKILL');
    await expect.poll(demo.stderr).toContain('The worker has ended.');
    await follow('touch');
    const progress = await follow('polder watch');
    for (const line of blockWith('pay_supplier.verify').split('\n'))
      expect(progress).toContain(line.replace(/ …$/, ''));
    await follow('statement');
  });

  it('back-tests a lower limit', () => follow('polder backtest'));

  it('escalates to the controller, and no longer takes an answer from the approver', async () => {
    const { id } = await requestOf('gwen', 'globex:pumps.pdf', 'controller');
    expect((await answer('gus', 'globex:pumps.pdf', id, 'pay')).status).toBe(403);
  });

  it('migrates the open runs to a fifth check', async () => {
    const card = await requestOf('ann', 'acme:desks.pdf', 'approver');
    await follow('clearing/off');
    await follow('lamps.pdf');
    await expect.poll(() => runIds('ann', '?waiting=true')).toEqual(['acme:desks.pdf', 'acme:lamps.pdf']);

    const [before, after] = blockWith('-export const checks').split('\n');
    const file = join(demo.app, 'steps/checks.ts');
    writeFileSync(file, readFileSync(file, 'utf8').replace(before.slice(1), after.slice(1)));
    await expect.poll(() => demo.stderr().match(/Reloaded/g)).toHaveLength(2);
    for (const command of ['polder migrate', 'clearing/on', 'polder watch', 'statement']) await follow(command);
    expect(session).toEqual([]);

    expect((await answer('ann', 'acme:desks.pdf', card.id, 'pay')).status).toBe(200);
    expect(await outcomeOf('acme:desks.pdf')).toMatchObject({ status: 'paid' });
    const { id } = await requestOf('gwen', 'globex:pumps.pdf', 'controller');
    await answer('gwen', 'globex:pumps.pdf', id, 'refuse');
    expect(await outcomeOf('globex:pumps.pdf')).toEqual({ status: 'refused', detail: 'Refused by gwen.' });
  });
});

describe('with --model', () => {
  let provider: StandIn;
  beforeAll(async () => {
    provider = await startStandIn({
      // It answers from the bytes that came over the wire. One of its models misreads a digit.
      async reply(request) {
        const attachments = sentFiles(request).map(({ bytes }) => ({ data: bytes.toString('base64') }));
        const { text } = await invoiceReader.complete({ messages: [{ role: 'user', attachments }] });
        return request.model === 'gpt-5' ? text.replace('P-2041', 'P-2047') : text;
      },
    });
    demo = await startDemo(['--model', 'anthropic/claude-sonnet-4-5'], provider.env);
    return demo.stop;
  });
  afterAll(() => provider.close());

  const tellBank = (path: string) => demo.shell(`curl -s -X POST 127.0.0.1:3001/${path}`);
  const statusesOf = async (invoice: string) => (await statement()).match(new RegExp(`(?<=${invoice}.*)\\w+$`, 'gm'));

  it('sends each PDF to the model', () => {
    expectSamplesAsShown();
    const names = ['paper', 'paper-reminder', 'cables', 'desks', 'desks', 'pumps'];
    expect(provider.requests.map(sentFiles)).toEqual(
      names.map((name) => [{ kind: 'document', mediaType: 'application/pdf', bytes: sample(`${name}.pdf`) }]),
    );
  });

  it('back-tests another model on the same PDF', async () => {
    const { stdout } = await demo.shell('polder backtest acme:paper.pdf --model openai/gpt-5 --live-reads');
    expect(stdout).toMatch(/pay_supplier.*P-2041.*P-2047/);
    expect(await statusesOf('P-204')).toEqual(['settled']);
  });

  it('pays only one of two copies that were both approved', async () => {
    await send('amy', 'desks-copy.pdf', sample('desks.pdf'));
    const ids = ['acme:desks.pdf', 'acme:desks-copy.pdf'];
    const cards = await Promise.all(ids.map((id) => requestOf('ann', id, 'approver')));
    await Promise.all(cards.map(({ runId, id }) => answer('ann', runId, id, 'pay')));
    const outcomes = await Promise.all(ids.map(outcomeOf));
    expect(outcomes.map(({ status }) => status).sort()).toEqual(['failed', 'paid']);
    expect(await statusesOf('N-0315')).toEqual(['settled']);
  });

  it('pays an invoice once through every mishap of the bank', async () => {
    async function sendInto(mishap: string) {
      await tellBank(`next-payment/${mishap}`);
      return (await (await send('amy', `${mishap}.pdf`, sample('toner.pdf'))).text()).trim();
    }
    const failed = (words: string) => ({ status: 'failed', detail: expect.stringContaining(words) });
    expect(await outcomeOf(await sendInto('refuse'))).toEqual(failed('too little money'));
    expect(await outcomeOf(await sendInto('return'))).toEqual(failed('was returned'));

    const inDoubt = await sendInto('drop-request');
    await requestOf('art', inDoubt);
    await send('amy', 'meanwhile.pdf', sample('toner.pdf'));
    expect(await outcomeOf('acme:meanwhile.pdf')).toMatchObject({ status: 'refused' });
    const { stdout } = await demo.shell(`polder ledger ${inDoubt}`);
    const [entry] = /^\w+(?=.*in doubt$)/m.exec(stdout)!;
    await demo.api('art', `${runPath(inDoubt)}/settle`, { entry, happened: false });
    expect(await outcomeOf(inDoubt)).toMatchObject({ status: 'failed' });

    expect(await outcomeOf(await sendInto('drop-reply'))).toMatchObject({ status: 'paid' });
    expect(await statusesOf('P-2057')).toEqual(['returned', 'settled']);
  });

  it('recalls the payment of a run that is cancelled', async () => {
    await tellBank('clearing/off');
    await send('amy', 'lamps.pdf', sample('lamps.pdf'));
    await expect.poll(() => statusesOf('V-7719')).toEqual(['pending']);
    await demo.api('art', `${runPath('acme:lamps.pdf')}/cancel`, {});
    await expect.poll(() => statusesOf('V-7719')).toEqual(['recalled']);
  });
});
