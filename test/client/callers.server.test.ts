import { randomUUID } from 'node:crypto';
import { Context } from '@temporalio/activity';
import type { ActivityInboundCallsInterceptor } from '@temporalio/worker';
import { runInMemory, scriptedModel, type TestApp } from 'polder/testing';
import { afterAll, beforeAll, describe, expect, it } from 'vitest';
import { chat, invoice, looks, looksDeep, says, seeded, undoesBelow } from '../apps/business/agents.js';
import { serve, serveForTest } from '../support/apps.js';
import { readLedger } from '../support/ledger.js';
import { newLedger, replyAfter, waitingFor } from '../support/people.js';

const APP = 'test/apps/business';
const echo = () =>
  scriptedModel(({ prompt }) => prompt.map((message) => ('text' in message ? message.text.slice(0, 9) : '')).join('|'));

let app: TestApp;
beforeAll(async () => void (app = await serve(APP, { model: echo() })));
afterAll(() => app.close());

async function startPlainly(agent: string, input: unknown, options: object) {
  const workflowId = randomUUID();
  await app.client.client.workflow.start(agent, { workflowId, taskQueue: app.taskQueue, args: [input, options] });
  return app.client.get(workflowId);
}

describe("ifExists: 'join'", () => {
  const join = (id: string, input: { ledger: string; amount: number }, caller?: unknown) =>
    app.client.start(invoice, input, { id, ifExists: 'join', caller });

  it('pays once for 50 starts at once, and 50 after the end', async () => {
    const [id, ledger] = [randomUUID(), newLedger()];
    const fifty = (input: { ledger: string; amount: number }) =>
      Promise.all(Array.from({ length: 50 }, async () => (await join(id, input)).result()));
    expect([...(await fifty({ ledger, amount: 7 })), ...(await fifty({ amount: 7, ledger }))]).toEqual(
      Array(100).fill(7),
    );
    expect(readLedger(ledger)).toEqual([7]);
  });

  it('gives a failed run as it is', async () => {
    const [id, ledger] = [randomUUID(), newLedger()];
    for (let again = 0; again < 2; again++)
      await expect((await join(id, { ledger, amount: -1 })).result()).rejects.toThrow('below zero');
    expect(readLedger(ledger)).toEqual([-1]);
  });

  it('refuses another input, caller or agent, also after continue-as-new', async () => {
    const input = { ledger: newLedger(), amount: 7 };
    const run = await startPlainly('invoice', input, { caller: 'ann', alwaysContinueAsNew: true });
    await run.result();
    expect((await run.inspect()).runIds.length).toBeGreaterThan(1);

    expect(await (await join(run.id, input, 'ann')).result()).toBe(7);
    const others = [
      () => join(run.id, { ...input, amount: 8 }, 'ann'),
      () => join(run.id, input, 'bob'),
      () => app.client.start('says', input, { id: run.id, ifExists: 'join', caller: 'ann' }),
    ];
    for (const other of others)
      await expect(other()).rejects.toMatchObject({
        code: 'InvalidInput',
        message: expect.stringContaining('has been used with'),
      });
    expect(readLedger(input.ledger)).toEqual([7]);
  });

  it('needs an id', async () => {
    await expect(app.client.start(says, 'Hi.', { ifExists: 'join' })).rejects.toMatchObject({ code: 'InvalidInput' });
  });
});

describe('a caller, a run id and labels', () => {
  const [caller, labels] = [{ user: 'boss', since: '2026-01-02' }, { customer: 'acme' }];
  const thrice = (runId: string) =>
    Array(3).fill({ runId, caller: { user: 'boss', since: new Date('2026-01-02') }, labels });

  it('reach nodes, tools and approval rules two sub-agents down, parsed once', async () => {
    const run = await app.client.start(looksDeep, null, { caller, labels });
    expect(await run.result()).toEqual(thrice(run.id));
    expect(await run.inspect()).toMatchObject({ caller, labels });
    expect(await run.replay({ app: APP })).toMatchObject({ verdict: 'same' });
  });

  it('come from a plain client too, and outlast continue-as-new', async () => {
    const run = await startPlainly('looksDeep', null, { caller, labels, alwaysContinueAsNew: true });
    expect(await run.result()).toEqual(thrice(run.id));
  });

  it("find a plain client's run that was cancelled before its first task", async () => {
    const [workflowId, taskQueue, ledger] = [randomUUID(), randomUUID(), newLedger()];
    const own = { order: workflowId };
    const args = [{ ledger, amount: 7 }, { labels: own }];
    await (await app.client.client.workflow.start('invoice', { workflowId, taskQueue, args })).cancel();

    const { client } = await serveForTest(APP, { model: echo(), worker: { taskQueue } });
    const run = client.get(workflowId);
    await expect(run.result()).rejects.toMatchObject({ code: 'Cancelled' });
    await expect.poll(() => client.list({ labels: own })).toMatchObject([{ id: workflowId, status: 'cancelled' }]);
    expect(readLedger(ledger)).toEqual([]);
    expect(await run.replay({ app: APP })).toMatchObject({ verdict: 'same' });
  });

  it('are the same in memory', async () => {
    const { output } = await runInMemory(looksDeep, null, { id: 'run-1', caller, labels, alwaysContinueAsNew: true });
    expect(output).toEqual(thrice('run-1'));
  });

  it('make a rule ask for another caller, and name its assignee', async () => {
    const run = await app.client.start(looks, null, { caller: { user: 'intern' } });
    expect(await waitingFor(run)).toMatchObject([{ kind: 'approval', assignee: 'treasury' }]);
  });

  it("reach a tool's verify and undo", async () => {
    const ledger = newLedger();
    const run = await app.client.start(undoesBelow, ledger, { caller: 'ann', labels });
    await expect(run.result()).rejects.toThrow('The order is off.');
    expect(readLedger(ledger)).toEqual(Array(2).fill({ runId: run.id, caller: 'ann', labels }));
  });

  it('are in no prompt', async () => {
    const run = await app.client.start(says, 'Hi.', { caller: 'secret', labels });
    expect(await run.result()).toBe('Hi.');
  });

  it.each([
    [{ caller: { user: 1 } }, 'InvalidInput', /caller.*user/],
    [{}, 'InvalidInput', /Invalid caller/],
    [{ caller: 'x'.repeat(9_000) }, 'PayloadTooLarge', /The caller/],
    [{ caller, labels: { n: 1 } }, 'InvalidLabels', /"n" must be text/],
    [{ caller, labels: ['a'] }, 'InvalidLabels', /object of texts/],
    [{ caller, labels: { long: '长'.repeat(90) } }, 'InvalidLabels', /"long"/],
    [
      { caller, labels: Object.fromEntries(Array.from({ length: 21 }, (_, n) => [`l${n}`, ''])) },
      'InvalidLabels',
      /20 labels/,
    ],
  ])('are refused, from either client: %#', async (options, code, message) => {
    const refusal = { code, message: expect.stringMatching(message) };
    const started = app.client.start('looksDeep', null, options as never).then((run) => run.result());
    await expect(started).rejects.toMatchObject(refusal);
    await expect((await startPlainly('looksDeep', null, options)).result()).rejects.toMatchObject(refusal);
  });
});

describe('storage', () => {
  it('is seeded at the start and read at the end', async () => {
    const storage = { limit: 10, opened: new Date(0) };
    const run = await app.client.start(seeded, 3, { storage });
    await run.result();
    expect(await run.storage()).toEqual({ ...storage, left: 7 });
    expect((await runInMemory(seeded, 3, { storage })).storage).toEqual({ ...storage, left: 7 });

    const plain = await startPlainly('seeded', 4, { storage: { limit: 10 }, alwaysContinueAsNew: true });
    await plain.result();
    expect(await plain.storage()).toEqual({ limit: 10, left: 6 });
  });

  it.each([
    [{ limt: 1 }, /no "limit"\. Did you mean "limt"/],
    [{ limit: 'ten' }, /key "limit"/],
    [{ limit: 1, '$polder/state/x': 1 }, /Polder's own/],
  ])('is refused as %j', async (storage, message) => {
    const run = await app.client.start(seeded, 3, { storage });
    await expect(run.result()).rejects.toMatchObject({ code: 'InvalidInput', message: expect.stringMatching(message) });
  });
});

it('goes on with the messages of a conversation that idled out, however long they are', async () => {
  const id = randomUUID();
  async function say(text: string) {
    const { run, ...sent } = await app.client.send(chat, text, { id });
    const reply = await replyAfter(run, sent);
    await run.result();
    return reply;
  }
  expect(await say(`One.     ${'😀'.repeat(45_000)}`)).toBe('Be brief.|One.     ');
  expect(await say('Two.')).toBe('Be brief.|One.     |Be brief.|Two.');
  expect(await say('Three.')).toBe('Be brief.|One.     |Be brief.|Two.|Be brief.|Three.');
  expect(await app.client.untakenEvents()).toEqual([]);
});

it('answers a message that comes while the conversation is leaving its messages', async () => {
  const id = randomUUID();
  let late: Promise<Awaited<ReturnType<typeof app.client.send>>> | undefined;
  const inbound: ActivityInboundCallsInterceptor = {
    async execute(input, next) {
      if (Context.current().info.activityType === 'polder.publish')
        await (late ??= own.client.send(chat, 'Two.', { id }));
      return next(input);
    },
  };
  const own = await serveForTest(APP, { model: echo(), worker: { interceptors: { activity: [() => ({ inbound })] } } });
  const { run } = await own.client.send(chat, 'One.', { id });
  expect(await run.result()).toBe('Be brief.|One.|Be brief.|Two.');
  expect(await own.client.untakenEvents({ topic: 'polder.conversation', key: id })).toHaveLength(1);
});
