import { describe, expect, it } from 'vitest';
import { loseConnection } from '../../apps/ledger/outside.js';
import { onSuiteServer, polder } from '../../support/cli.js';
import { codesOf } from '../../support/people.js';
import { APP, closed, LedgerRun } from './ledger-runs.js';

const paid = { happened: true, result: { reference: 'B-7' } } as const;

/** An open run that has sent a mail, and has a payment in doubt. */
async function openInDoubt() {
  const one = await new LedgerRun({ after: { pay: loseConnection } }).start('doubter');
  const request = await one.request();
  const [mail = '', payment = ''] = one.keys;
  return { one, request, mail, payment };
}

async function failedInDoubt(when: 'before' | 'after') {
  const one = await new LedgerRun({ [when]: { pay: loseConnection } }).start('simple');
  expect(await one.ending()).toBe('OutcomeUnknown');
  return { one, payment: (await one.run.ledger())[0]!.id };
}

describe('settle', () => {
  it('is recorded with who did it, for the graph and for a reader', async () => {
    const { one, request, payment } = await openInDoubt();
    await one.run.settle(payment, { ...paid, by: 'ann' });
    await one.run.answer(request.id, 'Yes.');
    const settled = { tool: 'pay', status: 'done', result: paid.result, settledBy: 'ann' };
    expect(await one.ending()).toMatchObject([{ tool: 'mail' }, settled]);
    expect(await one.run.ledger()).toMatchObject([{ tool: 'mail' }, settled]);
  });

  it('refuses bad input, and changes nothing', async () => {
    const { one, mail, payment } = await openInDoubt();
    const before = await one.run.ledger();
    const refusal = (id: string, settlement: object) =>
      one.run.settle(id, settlement as never).catch(({ code }) => code);
    expect(await refusal('nothing', paid)).toBe('UnknownRequest');
    expect(await refusal(mail, paid)).toBe('InvalidInput');
    expect(await refusal(payment, { happened: true, result: { reference: 7 } })).toBe('InvalidAnswer');
    expect(await refusal(payment, { happened: 'yes' })).toBe('InvalidAnswer');
    expect(await one.run.ledger()).toEqual(before);
  });

  it('tells one of two who settle at once', async () => {
    const { one, payment } = await openInDoubt();
    const words = [
      one.run.settle(payment, { ...paid, by: 'ann' }),
      one.run.settle(payment, { happened: false, by: 'bob' }),
    ];
    expect(await codesOf(words)).toEqual(['AlreadyAnswered', 'accepted']);
    const winner = (await Promise.allSettled(words))[0]?.status === 'fulfilled' ? ['done', 'ann'] : ['failed', 'bob'];
    const { status, settledBy } = (await one.run.ledger())[1]!;
    expect([status, settledBy]).toEqual(winner);
  });

  it('lets a saga that waits go on', async () => {
    const one = await new LedgerRun({ after: { pay: loseConnection }, before: { check: closed } }).start('wireOrder');
    await one.request();
    await one.run.settle(one.keys[2]!, paid);
    await expect.poll(() => one.run.pending()).toMatchObject([{ question: expect.stringContaining('it has no undo') }]);
    await one.run.answer((await one.request()).id, 'undone', { by: 'ann' });
    expect(await one.ending()).toBe('OutcomeUnknown');
    expect(one.effects.slice(3)).toEqual(['undo pay 3', 'undo reserve 1']);
    expect(await one.statuses()).toEqual(['reserve undone', 'wire undone', 'pay undone']);
  });
});

describe('a resume after a payment in doubt', () => {
  it('does not pay, with no word on it', async () => {
    const { one } = await failedInDoubt('before');
    expect([await one.resumed(), one.effects]).toEqual(['OutcomeUnknown', []]);
  });

  it('pays, if it did not happen', async () => {
    const { one, payment } = await failedInDoubt('before');
    await expect(one.run.settle(payment, paid)).rejects.toMatchObject({ code: 'RunClosed' });
    expect([await one.resumed({ settle: { [payment]: { happened: false } } }), one.effects]).toEqual([
      one.id,
      ['pay 10'],
    ]);
  });

  it.each([undefined, APP])('goes on with a result that fits the schema (app: %s)', async (app) => {
    const { one, payment } = await failedInDoubt('after');
    const unfit = one.run.resume({ app, settle: { [payment]: { happened: true, result: 7 } } });
    await expect(unfit).rejects.toMatchObject({ code: 'InvalidAnswer' });
    expect(await one.resumed({ app, settle: { [payment]: { ...paid, by: 'ann' } } })).toBe(one.id);
    expect(one.effects).toEqual(['pay 10']);
    expect(await one.run.ledger()).toMatchObject([{ status: 'done', result: paid.result, settledBy: 'ann' }]);
  });
});

describe('the command line', () => {
  const command = (one: LedgerRun, ...args: string[]) =>
    polder(args, { cwd: APP, env: onSuiteServer(one.app.taskQueue) });

  it('lists the ledger, and settles an entry by the start of its id', async () => {
    const { one, payment } = await openInDoubt();
    const listed = await command(one, 'ledger', one.id);
    expect(listed.stdout).toMatch(new RegExp(`${payment} +unknown +pay`));
    expect(listed.stderr).toContain(`settle ${one.id} ENTRY`);

    const words = [
      'settle',
      one.id,
      payment.slice(0, 8),
      '--happened',
      '--result',
      '{"reference":"B-7"}',
      '--by',
      'ann',
    ];
    expect(await command(one, ...words)).toMatchObject({ code: 0 });
    const { stdout } = await command(one, 'ledger', one.id, '--json');
    const { entries, gaps } = JSON.parse(stdout);
    expect(entries[1]).toMatchObject({ id: payment, status: 'done', settledBy: 'ann' });
    expect(gaps).toEqual([]);
  });

  it('settles with a resume', async () => {
    const { one, payment } = await failedInDoubt('after');
    const refused = await command(one, 'settle', one.id, payment, '--not-happened');
    expect(refused).toMatchObject({ code: 1, stderr: expect.stringContaining('--settle') });
    const settle = ['--settle', `${payment}=${JSON.stringify(paid)}`];
    const twice = await command(
      one,
      'resume',
      one.id,
      ...settle,
      '--settle',
      `${payment.slice(0, 8)}={"happened":false}`,
    );
    expect(twice).toMatchObject({ code: 2, stderr: expect.stringContaining('twice') });
    const resumed = await command(one, 'resume', one.id, ...settle);
    expect(resumed).toMatchObject({ code: 0, stdout: expect.stringContaining(one.id) });
    expect(one.effects).toEqual(['pay 10']);
  });
});
