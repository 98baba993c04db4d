// The ways in which a run comes to a payment a second time.
import { AgentError } from 'polder';
import { describe, it } from 'vitest';
import { readSegment, serverStore } from '../../../src/record/segment.js';
import { loseConnection, throwing, untilAborted } from '../../apps/ledger/outside.js';
import { resetToStart } from '../../releases/1/driving.js';
import { until } from '../../support/cases.js';
import { collect, gate, ofType } from '../../support/people.js';
import { closed, LedgerRun } from './ledger-runs.js';

async function expire({ app, service }: LedgerRun, workflowId: string) {
  await service.deleteWorkflowExecution({ namespace: 'default', workflowExecution: { workflowId } });
  await until(async () => !(await readSegment(serverStore(app.client.client), { workflowId })));
}

async function childOf({ app, id }: LedgerRun) {
  return (await readSegment(serverStore(app.client.client), { workflowId: id }))!.children[0]!.workflowId;
}

describe.concurrent('one payment is made', () => {
  it('when a model calls its sub-agent a turn later after a resume', async ({ expect }) => {
    const one = await new LedgerRun({ replies: [['payer']], before: { check: closed } }).start('clerk');
    expect(await one.ending()).toBe('app.Closed');
    one.replies = [['check'], ['payer']];
    expect(await one.resumed({ from: 'begin' })).toBe('ok,ok');
    expect([one.effects, await one.statuses()]).toEqual([['pay 10'], ['pay done']]);
  });

  it("when the sub-agent's history has expired", async ({ expect }) => {
    const one = await new LedgerRun({ before: { check: closed } }).start('manager');
    await one.ending();
    await expire(one, await childOf(one));
    expect(await one.resumed({ from: 'begin' })).toBe(one.id);
    expect([one.effects, await one.statuses()]).toEqual([['pay 10'], ['pay done']]);
  });

  it('when a model rewords the call after a resume, however often it tries, until a person allows it', async ({
    expect,
  }) => {
    const one = await new LedgerRun({ replies: [['pay 10 rent']] }).start('clerk');
    await one.ending();
    one.replies = [['pay 10 Rent'], ['pay 10 Rent'], ['pay 10 RENT']];
    expect(await one.resumed({ from: 'begin' })).toBe('OutcomeUnknown,OutcomeUnknown,OutcomeUnknown');
    expect(one.effects).toEqual(['pay 10']);
    expect(await one.run.ledger()).toMatchObject([{ status: 'done', outstanding: true }]);

    one.replies = [['pay 20 water']];
    expect(await one.resumed({ from: 'begin', repeat: ['pay'] })).toBe('ok');
    expect(one.effects).toEqual(['pay 10', 'pay 20']);
  });

  it('when a model asks again after OutcomeUnknown', async ({ expect }) => {
    const replies = [['pay 10'], ['pay 10'], ['pay 10 again']];
    const one = await new LedgerRun({ replies, after: { pay: loseConnection } }).start('clerk');
    expect(await one.ending()).toBe('OutcomeUnknown,OutcomeUnknown,OutcomeUnknown');
    expect([one.effects, await one.statuses()]).toEqual([['pay 10'], ['pay unknown']]);
  });

  it('when an old approval reaches a new run under the same id', async ({ expect }) => {
    const one = await new LedgerRun().start('gated');
    const { id } = await one.request();
    await one.run.approve(id);
    await one.ending();
    await one.start('gated');
    const again = await one.request();
    await expect(one.run.approve(id)).rejects.toMatchObject({ code: 'UnknownRequest' });
    await one.run.deny(again.id);
    expect([await one.ending(), one.effects]).toEqual(['ToolDenied', ['refund 500']]);
  });

  it('when its activity is paused and unpaused, and then reads OutcomeUnknown everywhere', async ({ expect }) => {
    const one = await new LedgerRun({ after: { pay: untilAborted } }).start('simple');
    await until(() => one.effects.length > 0);
    const pending = async () => (await one.run.handle.describe()).raw.pendingActivities?.[0];
    const activity = { namespace: 'default', execution: { workflowId: one.id }, id: (await pending())!.activityId };
    await one.service.pauseActivity(activity);
    await until(async () => !(await pending())?.lastStartedTime);
    await one.service.unpauseActivity(activity).catch(() => undefined);
    expect([await one.ending(), one.effects]).toEqual(['OutcomeUnknown', ['pay 10']]);
    expect(JSON.stringify(await one.run.inspect())).not.toContain('NodeFailed');
    expect(ofType(await collect(one.run.events()), 'tool').at(-1)).toMatchObject({
      result: { error: { code: 'OutcomeUnknown' } },
    });
  });

  it('when a retry policy starts the workflow again', async ({ expect }) => {
    const one = new LedgerRun();
    const described = () => one.run.handle.describe();
    // The first attempt that gets past the payment stays there until Temporal's timeout.
    one.before.check = (args, ctx) => {
      one.before = {};
      return untilAborted(args, ctx);
    };
    await one.start('simple', { workflowRunTimeout: '8s', retry: { initialInterval: 1, maximumAttempts: 10 } });
    const first = (await described()).runId;
    expect([await one.ending(), one.effects, await one.statuses()]).toEqual([one.id, ['pay 10'], ['pay done']]);
    expect((await described()).runId).not.toBe(first);
  });

  it('when a parent is reset while its sub-agent is open', async ({ expect }) => {
    const one = await new LedgerRun().start('patientManager');
    await one.request();
    const child = one.app.client.client.workflow.getHandle(await childOf(one));
    const { runId } = await child.describe();
    await resetToStart(one.app.client, one.run);
    await until(async () => (await child.describe()).runId !== runId);
    await one.run.answer((await one.request()).id, 'Yes.');
    expect([await one.ending(), one.effects]).toEqual([one.id, ['pay 10', 'pay 20']]);
  });
});

describe.concurrent('a resume', () => {
  it('pays the rest of a map that failed halfway', async ({ expect }) => {
    const one = new LedgerRun();
    const thirdIsPaid = gate();
    one.before.check = async ({ amount }) => {
      if (amount === 4) thirdIsPaid.open();
      if (amount % 2 === 0) await thirdIsPaid.opened.then(closed);
    };
    await (await one.start('payroll')).ending();
    expect(one.effects).toEqual(['pay 1', 'pay 3']);
    expect(await one.resumed()).toEqual([1, 2, 3, 4]);
    expect(one.effects.toSorted()).toEqual(['pay 1', 'pay 2', 'pay 3', 'pay 4']);
  });

  it('is refused, and names the part, if what a sub-agent did can no longer be read', async ({ expect }) => {
    const one = await new LedgerRun().start('patientManager');
    await one.request();
    const child = await childOf(one);
    await one.run.handle.terminate();
    await expire(one, child);
    await expect(one.run.resume()).rejects.toMatchObject({
      code: 'InvalidHistory',
      message: expect.stringContaining(child),
    });
    expect(one.effects).toEqual(['pay 10']);
  });

  it('tells the hooks of a write that it reuses', async ({ expect }) => {
    const one = await new LedgerRun({ before: { check: closed } }).start('simple');
    await one.ending();
    await one.resumed({ from: 'begin' });
    expect(one.hooked.filter(([tool]) => tool === 'pay').map(([, reused]) => reused)).toEqual([false, true]);
  });

  it('asks verify about a call that was in flight when the run was terminated', async ({ expect }) => {
    const one = await new LedgerRun({ replies: [['charge 5']], after: { charge: untilAborted } }).start('clerk');
    await until(() => one.effects.length > 0);
    await one.run.handle.terminate();
    expect([await one.resumed(), one.effects, await one.statuses()]).toEqual(['ok', ['charge 5'], ['charge done']]);
  });

  it.for([true, false])(
    'asks verify again before it retries a call (which arrived late: %s)',
    async (isLate, { expect }) => {
      const one = await new LedgerRun({ before: { charge: loseConnection } }).start('charger');
      expect(await one.ending()).toBe('OutcomeUnknown');
      if (isLate) one.keys.push((await one.run.ledger())[0]!.id);
      expect([await one.resumed(), one.keys.length, await one.statuses()]).toEqual([one.id, 1, ['charge done']]);
    },
  );

  it('tries verify again if it throws when the run goes back', async ({ expect }) => {
    const one = await new LedgerRun({ before: { charge: loseConnection } }).start('charger');
    expect(await one.ending()).toBe('OutcomeUnknown');
    one.before = { 'verify charge': (_, { attempt }) => attempt < 3 && closed() };
    await one.run.resume();
    expect([await one.ending(), one.effects]).toEqual([one.id, ['charge 5']]);
  });

  it('starts an undone saga again, with new keys', async ({ expect }) => {
    const one = await new LedgerRun({ before: { check: untilAborted } }).start('order');
    await until(async () => (await one.statuses()).at(-1) === 'pay done');
    await one.run.cancel();
    expect(await one.ending()).toBe('Cancelled');
    const made = ['reserve 1', 'charge 2', 'pay 10'];
    const undone = made.map((effect) => `undo ${effect}`).reverse();
    expect(await one.resumed()).toBe(one.id);
    expect(one.effects).toEqual([...made, ...undone, ...made]);
    expect(new Set(one.keys).size).toBe(9);
  });
});

describe.concurrent('an idempotent call that is turned down', () => {
  it.for([
    ['at every attempt has failed', closed, 'reserve failed'],
    ['after a lost connection is in doubt', loseConnection, 'reserve unknown'],
  ] as const)('%s', async ([, first, status], { expect }) => {
    const one = new LedgerRun({ replies: [['reserve 1']] });
    one.before.reserve = (_, { attempt }) => (attempt === 1 ? first() : closed());
    await one.start('clerk');
    expect([await one.ending(), await one.statuses()]).toEqual(['app.Closed', [status]]);
  });
});

it('a saga asks a person about a sub-agent whose history is gone', async ({ expect }) => {
  const one = await new LedgerRun().start('patientOrder');
  await one.request();
  await one.service.deleteWorkflowExecution({
    namespace: 'default',
    workflowExecution: { workflowId: await childOf(one) },
  });
  await expect.poll(() => one.run.pending()).toMatchObject([{ question: expect.stringContaining('can be read') }]);
  expect(one.effects).toEqual(['reserve 1', 'pay 10']);
});

describe.concurrent('an undo that is turned down', () => {
  it.for([
    ['at every attempt leaves its call standing', closed, false],
    ['after a lost connection is in doubt', loseConnection, true],
  ] as const)('%s', async ([, first, inDoubt], { expect }) => {
    const one = new LedgerRun({ before: { check: closed } });
    const refused = throwing(new AgentError('app.Refunded', 'It is refunded already.', { retryable: false }));
    one.before['undo pay'] = (_, { attempt }) => (attempt === 1 ? first() : refused());
    await one.start('order');
    await one.request();
    const entry = (await one.run.ledger()).find(({ tool }) => tool === 'pay')!;
    expect(entry.inDoubt ?? false).toBe(inDoubt);
    await one.run.handle.terminate();
  });
});
