import { randomUUID } from 'node:crypto';
import type { TestApp } from 'polder/testing';
import { afterAll, beforeAll, describe, expect, it } from 'vitest';
import { carryOutResume, planResume } from '../../../src/operations/resume/resume.js';
import { Case, deploy, oldApp, until } from '../../support/cases.js';

let app: TestApp;
beforeAll(async () => void (app = await deploy(oldApp, randomUUID())));
afterAll(() => app.close());

const fresh = () => new Case(() => app);
const WORK = ['plan', 'pay', 'think', 'glance', 'done'];

/** What Temporal UI's button does. */
async function plainReset({ id }: Case, runId: string, task: number) {
  await app.client.client.workflowService.resetWorkflowExecution({
    namespace: 'default',
    workflowExecution: { workflowId: id, runId },
    workflowTaskFinishEventId: task as never,
    reason: 'by hand',
    requestId: randomUUID(),
  });
}

describe.concurrent('a branch fails after its sibling has paid and asked a model', () => {
  it.each([
    ['in one history', 'siblings', {}],
    ['after a continue-as-new', 'siblings', { alwaysContinueAsNew: true }],
    ['in a sub-agent', 'delegating', {}],
    ['in a sub-agent that continues as new', 'delegating', { alwaysContinueAsNew: true }],
  ])('%s: nothing runs twice, through three resumes', async (_, agent, options) => {
    const one = await fresh().down('after').start(agent, options);
    await one.failAfterSibling();

    const plan = await one.run.resume({ dryRun: true });
    expect(plan.calls.map(({ node, action }) => `${node.split('/').at(-1)} ${action}`).sort()).toEqual([
      'done reuse',
      'gate run',
      'glance reuse',
      'pay reuse',
      'think reuse',
    ]);
    expect([plan.kept, plan.runId, (await one.run.inspect()).status]).toEqual([1, undefined, 'failed']);

    await one.run.resume();
    expect((await one.failure()).message).toContain('gate is down');
    one.up('gate');
    await one.run.resume();
    expect((await one.failure()).message).toContain('after is down');
    one.up('after');
    await one.run.resume();
    await one.run.result();
    expect(one.entries()).toEqual([...WORK, 'after', 'after']);
    expect((await one.calls()).filter(({ reused }) => reused)).toHaveLength(4);
  });

  it.each(['siblings', 'delegating'])('%s: nothing runs twice after plain resets of the first run', async (agent) => {
    const one = await fresh().start(agent);
    await one.failAfterSibling();
    const [first] = (await one.run.inspect()).runIds;
    one.up('gate');
    for (let round = 0; round < 2; round++) {
      await plainReset(one, first!, 4);
      await one.run.result();
      await until(async () => (await app.client.list({ status: 'completed' })).some(({ id }) => id === one.id));
    }
    expect(one.entries()).toEqual([...WORK, 'after']);
  });

  it('does not ask again for an approval that was given', async () => {
    const one = await fresh().start('approving');
    await one.run.approve(await one.request(), { args: { ledger: one.ledger, label: 'edited' } });
    await one.failAfterSibling();
    one.up('gate');
    await one.run.resume();
    await one.run.result();
    expect(one.entries()).toEqual(['edited', 'done']);
  });
});

describe.concurrent('a once tool', () => {
  it('that was cut off is OutcomeUnknown, and is not run again', async () => {
    const one = await fresh().start('hanging');
    await until(() => one.entries().includes('hang'));
    one.down('gate').go();
    await one.failure();
    one.up('gate');
    expect((await one.run.resume()).calls).toContainEqual(expect.objectContaining({ name: 'pay', action: 'unknown' }));
    expect(await one.failure()).toMatchObject({ code: 'OutcomeUnknown' });
    expect(one.entries()).toEqual(['hang']);
  });

  it('that was running when the run was terminated is not run again', async () => {
    const one = await fresh().start('hanging');
    await until(() => one.entries().includes('hang'));
    await one.run.handle.terminate('by hand');
    await one.run.resume();
    expect(await one.failure()).toMatchObject({ code: 'OutcomeUnknown' });
    expect(one.entries()).toEqual(['hang']);
  });

  it('that failed runs again only when it is named', async () => {
    const one = await fresh().down('pay').start('paying');
    await one.failure();
    one.up('pay');
    expect((await one.run.resume()).calls).toEqual([expect.objectContaining({ name: 'pay', action: 'keepError' })]);
    expect((await one.failure()).message).toContain('pay is down');
    await expect(one.run.resume({ repeat: ['pya'] })).rejects.toMatchObject({ code: 'InvalidInput' });
    await one.run.resume({ repeat: ['pay'] });
    await one.run.result();
    expect(one.entries()).toEqual(['think', 'pay', 'pay', 'after']);
  });
});

describe.concurrent('from', () => {
  it('asks the model and the person again, and does not pay again', async () => {
    const one = await fresh().start('asking', { alwaysContinueAsNew: true });
    await one.run.answer(await one.request(), 'first');
    await one.run.result();
    await expect(one.run.resume()).rejects.toMatchObject({ code: 'RunClosed' });
    await expect(one.run.resume({ from: 'thinc' })).rejects.toMatchObject({
      code: 'UnknownNode',
      message: expect.stringMatching(/Did you mean "think"\?.*asking\/think, asking\/pay, asking\/ask/),
    });
    await one.run.resume({ from: 'think' });
    await one.run.answer(await one.request(), 'second');
    await one.run.result();
    expect(one.entries()).toEqual(['think', 'pay', 'first', 'think', 'second']);
  });

  it('re-applies more messages than an inbox holds, and no answer, and the run still replays', async () => {
    const one = await fresh().start('listening');
    for (let count = 0; count < 4; count++) await one.run.send('x'.repeat(150_000));
    await one.run.send('end');
    await one.run.answer(await one.request(), 'first');
    await one.run.result();
    await one.run.resume({ from: 'think' });
    await one.run.answer(await one.request(), 'second');
    await one.run.result();
    expect(one.entries()).toEqual(['think', 'heard 5', 'first', 'think', 'heard 5', 'second']);
    expect(await one.run.replay({ app: oldApp })).toMatchObject({ verdict: 'same' });
  });
});

describe.concurrent('resume', () => {
  it('refuses an open run, and continues it once it is cancelled', async () => {
    const one = await fresh().start('waiting');
    await one.recorded('think');
    await expect(one.run.resume()).rejects.toMatchObject({ code: 'RunOpen' });
    await one.run.cancel();
    expect(await one.failure()).toMatchObject({ code: 'Cancelled' });
    one.go();
    await one.run.resume();
    await one.run.result();
    expect(one.entries()).toEqual(['think', 'after']);
  });

  it('refuses an unknown id and a sub-agent', async () => {
    await expect(fresh().run.resume()).rejects.toMatchObject({ code: 'UnknownRun' });
    const one = await fresh().start('nested');
    await one.failure();
    const child = (await one.run.inspect()).root!.children[1]!.subAgent!.id;
    await expect(app.client.get(child).resume()).rejects.toThrow(`Resume "${one.id}"`);
  });

  it('resets once when two resume at the same time', async () => {
    const one = await fresh().down('after').start('paying');
    await one.failure();
    one.up('after');
    const { client } = app.client;
    const prepared = await planResume(client, one.id, {});
    const outcomes = await Promise.allSettled([carryOutResume(client, prepared), carryOutResume(client, prepared)]);
    expect(
      new Set(outcomes.flatMap((outcome) => (outcome.status === 'fulfilled' ? [outcome.value.runId] : []))).size,
    ).toBe(1);
    await one.run.result();
    expect(one.entries()).toEqual(['think', 'pay', 'after', 'after']);
  });

  it('asks again after a person aborted', async () => {
    const one = await fresh().start('asking');
    await one.run.abort(await one.request(), 'not now');
    expect(await one.failure()).toMatchObject({ code: 'Aborted' });
    await one.run.resume();
    await one.run.answer(await one.request(), 'now');
    await one.run.result();
    expect(one.entries()).toEqual(['think', 'pay', 'now']);
  });

  it('gives a run that timed out more time', async () => {
    const one = await fresh().start('timed');
    expect(await one.failure()).toMatchObject({ code: 'TimedOut' });
    expect((await one.run.resume({ dryRun: true })).extension.timeoutMs).toBeGreaterThan(2000);
    await one.run.resume({ timeout: '1 hour' });
    one.go();
    expect(await one.run.result()).toBe(one.ledger);
  });

  it.each([
    ['thrifty', 'BudgetExceeded', { budget: { modelCalls: 1 } }, {}],
    ['thriftyParent', 'BudgetExceeded', { budget: { modelCalls: 1 } }, {}],
    ['looping', 'MaxIterationsReached', { iterations: 2 }, { alwaysContinueAsNew: true }],
  ])('extends the limit of %s', async (agent, code, more, options) => {
    const one = await fresh().start(agent, options);
    expect(await one.failure()).toMatchObject({ code });
    await one.run.resume(more);
    await one.run.result();
    expect(one.entries()).toEqual(['one', 'two', 'three']);
  });

  it('adds up the extensions of several resumes', async () => {
    const one = await fresh().start('looping');
    await one.failure();
    await expect(one.run.resume({ app: oldApp })).rejects.toThrow('--iterations');
    await one.run.resume({ iterations: 1 });
    expect(await one.failure()).toMatchObject({ code: 'MaxIterationsReached' });
    expect((await one.run.resume({ iterations: 1 })).extension).toEqual({ iterations: 2 });
    expect(await one.run.result()).toBe(one.ledger);
  });
});
