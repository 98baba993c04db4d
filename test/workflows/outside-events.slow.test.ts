import { randomUUID } from 'node:crypto';
import { AgentError } from 'polder';
import { AgentClient, type Run } from 'polder/client';
import { runInMemory, type TestApp } from 'polder/testing';
import { afterAll, beforeAll, describe, expect, it } from 'vitest';
import {
  collects,
  either,
  fallsBackAbove,
  fallsBackBelow,
  rejected,
  relays,
  settled,
  waitsBelow,
  waitsOnce,
  waitsTwice,
} from '../apps/business/agents.js';
import { serve, serveForTest } from '../support/apps.js';
import { readLedger } from '../support/ledger.js';
import { collect, newLedger, ofType } from '../support/people.js';

const APP = 'test/apps/business';
/** The ledgers whose run fails at its last node. */
const failing = new Set<string>();
function check({ ledger }: { ledger: string }) {
  if (failing.has(ledger)) throw new AgentError('ToolFailed', 'Not yet.');
  return true;
}

let app: TestApp;
beforeAll(async () => void (app = await serve(APP, { tools: { check } })));
afterAll(() => app.close());

async function publish(key: string, ...numbers: number[]) {
  for (const n of numbers) await app.client.publish(settled, { n }, { key, id: `event ${n}` });
}
const untaken = (key: string) => app.client.untakenEvents({ topic: settled, key });
const asleep = (run: Run<unknown>, count = 1) =>
  expect.poll(async () => (await run.inspect()).waiting).toHaveLength(count);

it('takes events that came before any worker and before the run, once and in order', async () => {
  const [taskQueue, key] = [randomUUID(), 'invoice "7"'];
  const client = new AgentClient({ client: app.client.client, taskQueue });
  for (const n of [1, 2, 1, 3]) await client.publish(settled, { n }, { key, id: `event ${n}` });
  await serveForTest(APP, { worker: { taskQueue } });
  const run = await client.start(collects, { ledger: newLedger(), count: 3, key });
  expect(await run.result()).toEqual([1, 2, 3]);
  expect(ofType(await collect(run.events()), 'custom').map(({ data }) => data)).toEqual(
    [1, 2, 3].map((n) => ({ topic: 'settled', key, id: `event ${n}` })),
  );
  await expect.poll(() => client.list()).toMatchObject([{ id: run.id }]);
  expect(await run.replay({ app: APP })).toMatchObject({ verdict: 'same' });
});

it("wakes a sub-agent that waits under the run's id, and lists the wait", async () => {
  const run = await app.client.start(waitsBelow, null);
  await expect
    .poll(async () => (await app.client.list({ waiting: true })).find(({ id }) => id === run.id)?.waiting)
    .toEqual([{ kind: 'message', node: 'wait', topic: 'settled' }]);
  await publish(run.id, 5);
  expect(await run.result()).toBe(5);
});

it('gives two waits of one run, and two runs under one key, different events', async () => {
  const run = await app.client.start(waitsTwice, null);
  await publish(run.id, 1, 2);
  expect(await run.result()).toEqual([1, 2]);

  const key = randomUUID();
  const runs = await Promise.all([1, 2].map(() => app.client.start(collects, { ledger: newLedger(), count: 2, key })));
  await publish(key, 1, 2, 3, 4);
  expect((await Promise.all(runs.map((each) => each.result()))).flat().sort()).toEqual([1, 2, 3, 4]);
});

it('loses none to deadlines that pass all the time', async () => {
  const run = await app.client.start(collects, { ledger: newLedger(), count: 8, timeout: 30 });
  for (let n = 1; n <= 8; n++) await publish(run.id, n).then(() => run.inspect());
  expect(await run.result()).toEqual([1, 2, 3, 4, 5, 6, 7, 8]);
});

it('takes none for a branch that has lost, or a run that has ended', async () => {
  const run = await app.client.start(either, null);
  await asleep(run, 2);
  await app.client.publish(rejected, 'no funds', { key: run.id });
  expect(await run.result()).toBe('rejected no funds');
  await publish(run.id, 1);
  await expect
    .poll(() => untaken(run.id))
    .toMatchObject([{ topic: 'settled', key: run.id, id: 'event 1', value: { n: 1 } }]);
  await expect.poll(() => app.client.untakenEvents()).toContainEqual(expect.objectContaining({ key: run.id }));
});

describe('after a resume', () => {
  it('has the same events again, and does not give them to another run', async () => {
    const [ledger, key] = [newLedger(), randomUUID()];
    failing.add(ledger);
    await publish(key, 1, 2);
    const run = await app.client.start(collects, { ledger, count: 2, key });
    await expect(run.result()).rejects.toThrow('Not yet.');
    await publish(key, 3, 4);
    expect(await (await app.client.start(collects, { ledger: newLedger(), count: 1, key })).result()).toEqual([3]);

    failing.delete(ledger);
    await run.resume({ from: 'begin' });
    expect(await run.result()).toEqual([1, 2]);
    expect(readLedger(ledger)).toMatchObject([{ what: 1 }, { what: 2 }]);
    expect(await untaken(key)).toMatchObject([{ id: 'event 4' }]);
  });

  it.each(['cancel', 'terminate'] as const)('takes what came while the run lay closed by a %s', async (how) => {
    const run = await app.client.start(waitsOnce, null);
    await asleep(run);
    await run.handle[how]();
    await run.result().catch(() => undefined);
    await publish(run.id, 9);
    await expect.poll(() => untaken(run.id)).toHaveLength(1);
    await run.resume();
    expect(await run.result()).toBe(9);
    expect(await run.replay({ app: APP })).toMatchObject({ verdict: 'same' });
  });

  it('waits again, if the run failed because nothing came', async () => {
    const run = await app.client.start(waitsOnce, 200);
    await expect(run.result()).rejects.toMatchObject({ code: 'TimedOut' });
    await publish(run.id, 4);
    await run.resume();
    expect(await run.result()).toBe(4);
  });

  it('waits again in a sub-agent that failed because nothing came', async () => {
    const run = await app.client.start(waitsBelow, 200);
    await expect(run.result()).rejects.toMatchObject({ code: 'TimedOut' });
    await publish(run.id, 4);
    await run.resume();
    expect(await run.result()).toBe(4);
  });

  async function paidOnTimeout(agent: typeof fallsBackBelow, on: 'event' | 'second event' | 'answer') {
    const ledger = newLedger();
    failing.add(ledger);
    const run = await app.client.start(agent, { ledger, on });
    await expect(run.result()).rejects.toThrow('Not yet.');
    await publish(run.id, 1, 2);
    return { run, ledger };
  }

  it.each([
    ['event', 'in a sub-agent', fallsBackBelow],
    ['second event', 'in a sub-agent', fallsBackBelow],
    ['event', 'before a sub-agent', fallsBackAbove],
  ] as const)('does not pay the other way for a late %s %s', async (on, _where, agent) => {
    const { run, ledger } = await paidOnTimeout(agent, on);
    await run.resume();
    await expect(run.result()).rejects.toThrow('Not yet.');
    failing.delete(ledger);
    await run.resume();
    expect([await run.result(), readLedger(ledger)]).toEqual([false, ['on timeout']]);
    expect(await untaken(run.id)).toHaveLength(2);
  });

  it('does not put a question again that had timed out in a sub-agent', async () => {
    const { run, ledger } = await paidOnTimeout(fallsBackBelow, 'answer');
    failing.delete(ledger);
    expect((await run.resume()).calls[0]).toMatchObject({ kind: 'request', action: 'keepError' });
    expect([await run.result(), readLedger(ledger)]).toEqual([false, ['on timeout']]);
    const started = (await run.handle.fetchHistory()).events!.flatMap(
      (e) => e.childWorkflowExecutionStartedEventAttributes ?? [],
    );
    const child = app.client.client.workflow.getHandle(started.at(-1)!.workflowExecution!.workflowId!);
    expect((await child.fetchHistory()).events!.filter((event) => event.timerStartedEventAttributes)).toEqual([]);
  });

  it('says which timeouts stand, and waits again from a node that is named', async () => {
    const { run, ledger } = await paidOnTimeout(fallsBackBelow, 'event');
    failing.delete(ledger);
    expect((await run.resume({ dryRun: true })).calls[0]).toMatchObject({ kind: 'request', action: 'keepError' });
    await run.resume({ from: 'fallsBack' });
    expect(await run.result()).toBe(true);
  });
});

describe('a bad event', () => {
  it.each([
    [settled, { n: 'one' }, 'key', 'InvalidInput'],
    ['settled', { n: 1 }, '', 'InvalidInput'],
    ['settled', 'x'.repeat(300_000), 'key', 'PayloadTooLarge'],
  ])('is refused to a sender who can tell: %#', async (topic, value, key, code) => {
    await expect(app.client.publish(topic, value as never, { key })).rejects.toMatchObject({ code });
  });

  it('is otherwise set aside, and the run keeps waiting', async () => {
    const run = await app.client.start(waitsOnce, null);
    await app.client.publish('settled', { n: 'one' }, { key: run.id, id: 'bad' });
    await expect.poll(() => untaken(run.id)).toMatchObject([{ id: 'bad', setAside: expect.stringContaining('n: ') }]);
    await publish(run.id, 2);
    expect(await run.result()).toBe(2);
    expect(ofType(await collect(run.events()), 'caught')).toMatchObject([
      { error: { message: expect.stringContaining('"bad"') } },
    ]);
  });
});

it('does not say that no event waits when no worker is there to tell', async () => {
  const worker = { taskQueue: randomUUID() };
  const own = await serve(APP, { worker });
  const run = await own.client.start(waitsOnce, null);
  await own.client.publish(settled, { n: 1 }, { key: run.id });
  await run.result();
  await expect.poll(() => own.client.untakenEvents()).toEqual([]);
  await own.close();
  const client = new AgentClient({ client: app.client.client, ...worker });
  await client.publish(settled, { n: 2 }, { key: run.id });
  await expect(client.untakenEvents()).rejects.toMatchObject({ code: 'NoWorker' });
});

it('lets an event expire', async () => {
  const id = randomUUID();
  await expect(app.client.publish(settled, { n: 1 }, { key: id, ttl: '280000y' })).rejects.toThrow('ten years');
  await app.client.publish(settled, { n: 1 }, { key: id, ttl: 1 });
  await publish(id, 2);
  await expect.poll(() => untaken(id)).toMatchObject([{ id: 'event 2' }]);
  expect(await (await app.client.start(waitsOnce, null, { id })).result()).toBe(2);
});

it('lets a run publish, once though it is resumed', async () => {
  const key = randomUUID();
  const run = await app.client.start(relays, key);
  await publish(run.id, 1);
  await expect.poll(() => untaken(key)).toHaveLength(1);
  await app.client.publish(rejected, 'done', { key: run.id });
  await run.result();
  await run.resume({ from: 'relay' });
  expect(await run.result()).toBe('done');
  expect(await untaken(key)).toMatchObject([{ value: { n: 1 } }]);
});

it('plays events in memory', async () => {
  const events = [{ n: 1 }, { n: 'bad' }, { n: 2 }].map((value) => ({ topic: settled, value }));
  const input = { ledger: newLedger(), count: 2 };
  expect((await runInMemory(collects, input, { events, alwaysContinueAsNew: true })).output).toEqual([1, 2]);
  expect((await runInMemory(either, null, { events: [{ topic: 'rejected', value: 'no' }] })).output).toBe(
    'rejected no',
  );
  await expect(runInMemory(waitsOnce, 5_000)).rejects.toMatchObject({ code: 'TimedOut' });
  await expect(runInMemory(waitsOnce, null)).rejects.toThrow('"events"');
});
