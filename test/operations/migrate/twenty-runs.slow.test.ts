// Twenty runs wait at different places, and one deploy changes the graph under all of them.
import type { HumanRequest, MigrationReport, RunEvent } from 'polder/client';
import { afterAll, beforeAll, describe, expect, it } from 'vitest';
import { callsIn } from '../../../src/operations/inspect/report.js';
import { readSegment, serverStore } from '../../../src/record/segment.js';
import { collect, ofType } from '../../support/people.js';
import { Deployment, editions, Order, until } from './editions.js';

const on = new Deployment();
const RESTLESS = { alwaysContinueAsNew: true };
const NEW_CALLS = ['lookUp', 'triage'];
const USUAL = ['book 40', 'pay 40', 'think'];

interface Scenario {
  order: Order;
  /** Brings it to where it waits. The default is one open request. */
  reach?: (order: Order) => Promise<unknown>;
  /** After the migration. The default approves or answers each request that was open, by its id of then. */
  finish?: (order: Order) => Promise<unknown>;
  output: unknown;
  /** What the outside sees beside what every run does. */
  more?: string[];
}

const decide = ({ run }: Order, { id, kind }: HumanRequest) =>
  kind === 'approval' ? run.approve(id, { by: 'ann' }) : run.answer(id, 'yes');
const publish = (order: Order, value: number) => on.client.publish('settled', value, { key: order.id });
const everyLevel = (levels: number) => [...USUAL, ...NEW_CALLS].flatMap((call) => Array<string>(levels).fill(call));
const plain = (agent: string, options?: object) => new Order(on, agent, options);

async function decideFirst(order: Order, open: number, then: number) {
  const requests = await order.asked(open);
  await decide(order, requests[0]!);
  await until(async () => !(await order.run.pending()).some(({ id }) => id === requests[0]!.id));
  await order.asked(then);
}

const scenarios: Record<string, Scenario> = {
  'for an approval': { order: plain('approver'), output: 'refunded', more: ['refund 7'] },
  'for an answer': { order: plain('asker'), output: 'yes' },
  'after a sleep and a deadline have passed': {
    order: plain('napper'),
    reach: (order) => until(async () => (await order.run.pending())[0]?.node.endsWith('/ask')),
    output: 'TimedOut yes',
  },
  'for a timer': { order: plain('sleeper'), output: 'yes' },
  'for its second event': {
    order: plain('awaiter'),
    async reach(order) {
      await publish(order, 1);
      await collect(order.run.events(), (event) => event.type === 'custom');
    },
    finish: (order) => publish(order, 2),
    output: '1 2',
  },
  'for its second message': {
    order: plain('listener'),
    async reach({ run }) {
      await run.send('one', { id: 'one' });
      await collect(run.events(), (event) => event.type === 'message');
    },
    async finish({ run }) {
      await run.send('one', { id: 'one' });
      await run.send('two');
    },
    output: 'one two',
  },
  'in a function body': {
    order: plain('body'),
    reach: (order) => decideFirst(order, 1, 1),
    output: 'yes refunded',
    more: ['inner', 'refund 7'],
  },
  'in two branches': {
    order: plain('forked'),
    reach: (order) => order.asked(2),
    output: 'refunded yes',
    more: ['aside', 'refund 7'],
  },
  'in a map that has paid one item': {
    order: plain('mapped'),
    async reach(order) {
      await decideFirst(order, 3, 2);
      await until(async () => (await order.run.ledger()).filter(({ status }) => status === 'done').length === 2);
    },
    output: 'refunded refunded refunded',
    more: ['refund 1', 'refund 2', 'refund 3'],
  },
  'after a race': {
    order: plain('racer'),
    reach: (order) => until(async () => (await order.run.pending())[0]?.kind === 'approval'),
    output: 'refunded',
    more: ['quick', 'refund 7'],
  },
  'in a saga': { order: plain('undoer'), output: 'refunded', more: ['refund 7'] },
  "in a model's loop": { order: plain('looper'), output: 'Done.', more: ['refund', 'refund 7'] },
  'in a sub-agent': { order: plain('parent'), output: 'refunded', more: [...everyLevel(1), 'refund 7'] },
  "in a sub-agent's sub-agent": {
    order: plain('grandparent'),
    output: 'refunded',
    more: [...everyLevel(2), 'refund 7'],
  },
  'after a sub-agent': { order: plain('delegator'), output: 'refunded', more: ['help', 'refund 7'] },
  'blocked by the deploy': { order: plain('approver'), output: 'refunded', more: ['refund 7'] },
  'carried over to an approval': { order: plain('approver', RESTLESS), output: 'refunded', more: ['refund 7'] },
  'carried over in a saga': { order: plain('undoer', RESTLESS), output: 'refunded', more: ['refund 7'] },
  'carried over in a subgraph': { order: plain('delegator', RESTLESS), output: 'refunded', more: ['help', 'refund 7'] },
  'carried over in a sub-agent': { order: plain('parent', RESTLESS), output: 'refunded', more: [...USUAL, 'refund 7'] },
};
const all = Object.entries(scenarios);
const earlier = new Map<Order, { requests: HumanRequest[]; events: RunEvent[] }>();
let report: MigrationReport;

beforeAll(async () => {
  await on.deploy('first');
  await Promise.all(
    all.map(async ([, { order, reach = () => order.asked() }]) => {
      await reach(await order.start());
      const requests = await order.run.pending();
      earlier.set(order, { requests, events: await collect(order.run.events({ follow: false })) });
    }),
  );
  await on.deploy('second');
  const { run } = scenarios['blocked by the deploy']!.order;
  await run.handle.signal('wake');
  await until(async () => (await run.inspect()).blocked);
}, 240_000);
afterAll(() => on.close());

describe('before they are migrated', () => {
  it('a dry run plans each, calls nothing and changes nothing', async () => {
    const before = all.map(([, { order }]) => order.done);
    const { runs } = await on.client.migrate({ all: true, dryRun: true, app: editions.second });
    expect(runs.filter(({ status }) => status !== 'migratable')).toEqual([]);
    expect(runs).toHaveLength(20);
    expect(runs.find(({ id }) => id === scenarios['for an approval']!.order.id)?.plan).toEqual({
      kept: { model: 1, write: 1 },
      added: [{ kind: 'model', node: 'approver/triage' }],
      dropped: [],
      reshaped: ['a recorded result of pay'],
      standsAt: [{ kind: 'approval', name: 'refund', node: 'approver/hold' }],
      partial: true,
    });
    expect(all.map(([, { order }]) => order.done)).toEqual(before);
  });
});

describe('after one deploy and "migrate --all"', () => {
  let waitingForResult: Promise<unknown>;

  beforeAll(async () => {
    waitingForResult = scenarios['for an answer']!.order.run.result();
    report = await on.client.migrate({ all: true, by: 'olga', app: editions.second });
  }, 240_000);

  it('all are migrated, and a second time none needs it', async () => {
    expect(report.runs.filter(({ status }) => status !== 'migrated')).toEqual([]);
    expect(report.runs).toHaveLength(20);
    const again = await on.client.migrate({ all: true, app: editions.second });
    expect(again.runs.filter(({ status }) => status !== 'unchanged')).toEqual([]);
  });

  it.each(all)('a run that waits %s goes on, and nothing is done twice', async (name, scenario) => {
    const { order, finish, output, more = [] } = scenario;
    const { requests, events } = earlier.get(order)!;
    if (finish) await finish(order);
    else {
      const kept = ({ id, deadline }: HumanRequest) => [id, deadline];
      expect((await order.run.pending()).map(kept).sort()).toEqual(requests.map(kept).sort());
      for (const request of requests) await decide(order, request);
    }

    expect(await order.run.result()).toEqual(output);
    // What lies before a carried position is not run again, and so its new calls are not made.
    const added = name.startsWith('carried') ? [] : NEW_CALLS;
    expect(order.done).toEqual([...USUAL, ...added, ...more].sort());
    const ledger = await order.run.ledger();
    expect(ledger.filter(({ status, outstanding }) => status !== 'done' || outstanding)).toEqual([]);
    expect(ledger).toHaveLength(order.done.filter((call) => /^(pay|book|refund) /.test(call)).length);

    const later = await collect(order.run.events({ after: events.at(-1)!.cursor }));
    const whole = await collect(order.run.events());
    const told = (seen: RunEvent[]) => [ofType(seen, 'reply').length, ofType(seen, 'request').length];
    expect(told([...events, ...later])).toEqual(told(whole));
    expect(ofType(whole, 'reply')).toHaveLength(order.done.filter((call) => call === 'pay 40').length);
    expect(ofType(later, 'request')).toEqual([]);
    expect(ofType(later, 'custom')).toContainEqual(
      expect.objectContaining({ name: 'polder.migrated', data: { by: 'olga' } }),
    );
    expect(later.at(-1)).toMatchObject({ type: 'end', status: 'completed' });
    expect(await order.run.replay({ app: editions.second })).toMatchObject(added.length > 0 ? { verdict: 'same' } : {});
  });

  it('whoever waited for a result gets it', async () => {
    expect(await waitingForResult).toBe('yes');
  });

  it.each(['for an approval', 'for an answer', 'for a timer'])(
    'the timer of a run that waits %s keeps its end',
    async (name) => {
      const { id, run } = scenarios[name]!.order;
      const timerOf = async (runId?: string) => {
        const { tasks, timers } = (await readSegment(serverStore(on.client.client), { workflowId: id, runId }))!;
        const timer = timers.find(({ durationMs }) => durationMs > 86_400_000)!;
        return { ...timer, end: tasks.find(({ eventId }) => eventId === timer.task)!.clock + timer.durationMs };
      };
      const [before, after] = [await timerOf((await run.inspect()).migrations![0]!.abandoned), await timerOf()];
      expect(after.end).toBe(before.end);
      expect(after.durationMs).toBeLessThan(before.durationMs);
    },
  );

  it('inspect shows the calls of before under the new nodes, who migrated the run, and all its usage', async () => {
    const inspected = await scenarios['in a function body']!.order.run.inspect();
    expect(callsIn(inspected).map(({ node, name, status }) => `${node} ${name} ${status}`)).toEqual([
      'body/triage openai/gpt-test ok',
      'body/lookUp lookUp ok',
      'body/think openai/gpt-test ok',
      'body/billing/pay pay ok',
      'body/hold/inner openai/gpt-test ok',
      'body/hold/first question ok',
      'body/hold/second refund ok',
      'body/hold/second refund ok',
      'body/book book ok',
    ]);
    expect(callsIn(inspected)[2]?.request?.().messages).toMatchObject([{ text: expect.stringMatching(/\nthink$/) }]);
    expect(inspected).toMatchObject({ resumes: [], migrations: [{ by: 'olga' }], usage: { modelCalls: 3 } });
  });

  it('each is listed once', async () => {
    await expect
      .poll(async () => (await on.client.list()).map(({ status }) => status))
      .toEqual(Array(20).fill('completed'));
  });
});
