// The runs of test/apps/migration/pitfalls.ts, across one deploy.
import { afterAll, beforeAll, describe, expect, it } from 'vitest';
import { readSegment, serverStore } from '../../../src/record/segment.js';
import { usageOfSegment } from '../../../src/record/usage.js';
import { Deployment, editions, Order, until } from './editions.js';

const on = new Deployment();
const app = editions.second;
const orders = {
  warden: new Order(on, 'warden'),
  instalments: new Order(on, 'instalments'),
  twice: new Order(on, 'twice'),
  swapped: new Order(on, 'swapped'),
  carried: new Order(on, 'swapped', { alwaysContinueAsNew: true }),
  rewound: new Order(on, 'rewound'),
  teller: new Order(on, 'teller'),
  repaired: new Order(on, 'repaired'),
  checker: new Order(on, 'checker'),
  shipper: new Order(on, 'shipper'),
  polite: new Order(on, 'polite'),
  mistyped: new Order(on, 'mistyped'),
  thrifty: new Order(on, 'thrifty'),
  delegator: new Order(on, 'delegator'),
};
/** The ids of the requests that each had before the deploy. The last is open. */
const asked = new Map<Order, string[]>();
const openIn = (order: Order) => asked.get(order)!.at(-1)!;

const nextRequest = async ({ run }: Order, ...earlier: string[]) =>
  until(async () => (await run.pending()).find(({ id }) => !earlier.includes(id)));
const migrate = async ({ id }: Order, options: object = {}) =>
  (await on.client.migrate({ ids: [id], app, ...options })).runs[0]!;
const migrated = async (order: Order, options?: object) =>
  expect(await migrate(order, options)).toMatchObject({ status: 'migrated' });

async function failAtBooking(order: Order) {
  const reopen = order.steer('down');
  await order.run.answer(openIn(order), 'yes');
  await expect(order.run.result()).rejects.toMatchObject({ code: 'ToolFailed' });
  reopen();
}

async function begin(order: Order) {
  const { run } = await order.start();
  if (order === orders.repaired) {
    await run.result().catch(() => undefined);
    await run.resume({ app: editions.first, set: { fee: 99 } });
  }
  const { id } = await nextRequest(order);
  asked.set(order, [id]);
  if (order !== orders.instalments && order !== orders.rewound) return;
  await run.approve(id);
  asked.set(order, [id, (await nextRequest(order, id)).id]);
}

beforeAll(async () => {
  await on.deploy('first');
  await Promise.all(Object.values(orders).map(begin));
}, 240_000);
afterAll(() => on.close());

it("blocks a sub-agent that does not fit the workers' code, so that its parent's saga undoes nothing", async () => {
  const { warden } = orders;
  await on.deploy('careless');
  expect(await migrate(warden)).toMatchObject({
    status: 'refused',
    reason: expect.stringMatching(/blocked sub-agent.*renamedFrom\('wait'\)/),
  });
  await on.deploy('second');
  expect((await migrate(warden)).status).not.toBe('refused');
  await warden.run.answer(openIn(warden), 'yes');
  await warden.run.result();
  expect(warden.done).toEqual(['pay 40']);
}, 240_000);

describe('on workers with the new code', () => {
  beforeAll(() => on.deploy('second'));

  it.each([
    ['that has moved to another node', orders.instalments],
    ['whose ordinal has changed', orders.twice],
  ])('an approval %s does not pass to a second call like it', async (_name, order) => {
    const { run } = order;
    const [approval] = asked.get(order) as [string];
    await migrated(order);
    await (order === orders.twice ? run.approve(approval) : run.answer(openIn(order), 'yes'));
    const second = await nextRequest(order, ...asked.get(order)!);
    await expect(run.approve(approval)).rejects.toMatchObject({ code: 'AlreadyAnswered' });
    const refunds = () => order.done.filter((call) => call.startsWith('refund'));
    expect(refunds()).toHaveLength(1);
    await run.approve(second.id);
    await run.result();
    expect([refunds().length, new Set((await run.ledger()).map(({ id }) => id)).size]).toEqual([2, 2]);
  });

  it('a payment that has moved behind the wait is refused, or is left outstanding and claimed there', async () => {
    const { swapped, carried } = orders;
    expect(await migrate(carried)).toMatchObject({ status: 'refused', node: 'swapped/pay' });
    expect(await migrate(swapped)).toMatchObject({ reason: expect.stringContaining('--accept swapped/pay') });
    await migrated(swapped, { accept: ['swapped/pay'] });
    expect(await swapped.run.ledger()).toMatchObject([{ tool: 'pay', outstanding: true }]);
    await swapped.run.answer(openIn(swapped), 'yes');
    await swapped.run.result();
    expect(swapped.done).toEqual(['pay 40']);
  });

  it('going back to a node that was re-enacted keeps the replies and the approvals before it', async () => {
    const { rewound } = orders;
    await migrated(rewound);
    await failAtBooking(rewound);
    expect(await rewound.run.resume({ app, results: { lookUp: 'silver' }, dryRun: true })).toMatchObject({
      repairs: [{ kind: 'result', tool: 'lookUp', value: 'silver' }],
    });
    await rewound.run.resume({ from: 'hold' });
    const again = await nextRequest(rewound);
    expect(again.node).toBe('rewound/hold');
    await rewound.run.answer(again.id, 'yes');
    await rewound.run.result();
    expect(rewound.done).toEqual(['book 40', 'lookUp', 'refund 40', 'think']);
  });

  it('an event of a renamed node is not published again by a resume', async () => {
    const { teller } = orders;
    await migrated(teller);
    await failAtBooking(teller);
    await teller.run.resume({ from: 'wait' });
    await nextRequest(teller);
    await expect.poll(() => on.client.untakenEvents()).toHaveLength(1);
  });

  it('a value that a person set stays in its round of a loop, also when the run is resumed again', async () => {
    const { repaired } = orders;
    await migrated(repaired);
    await failAtBooking(repaired);
    await repaired.run.resume({ from: 'hold' });
    await repaired.run.answer((await nextRequest(repaired)).id, 'yes');
    await repaired.run.result();
    expect(repaired.done).toEqual(['book 99', 'lookUp', 'lookUp']);
  });

  it('a read that was made for a refused migration is made again', async () => {
    const correct = orders.checker.steer('down');
    expect(await migrate(orders.checker)).toMatchObject({ status: 'refused' });
    correct();
    await migrated(orders.checker);
  });

  it('a new question before an open one is refused, though the history replays', async () => {
    expect(await migrate(orders.shipper)).toMatchObject({
      status: 'refused',
      reason: expect.stringMatching(/"Ship the goods\?".*"Pay a bonus\?" before that.*a node of its own/),
    });
  });

  it('a warning gives both wordings of a question, and names a rename that matches nothing', async () => {
    const { runs, warnings } = await on.client.migrate({ ids: [orders.polite.id, orders.mistyped.id], app });
    expect(runs).toMatchObject([{ status: 'unchanged' }, { status: 'unchanged' }]);
    expect(warnings).toEqual([
      { node: 'polite/ask', message: expect.stringMatching(/"Ship it\?".*"May we ship it\?"/) },
      { node: 'mistyped/wait', message: expect.stringMatching(/renamed from "wiat".*Did you mean "wait"/) },
    ]);
  });

  it('the usage of an open run has that of a sub-agent which had ended before its migration', async () => {
    const { delegator } = orders;
    await migrated(delegator);
    const segment = await readSegment(serverStore(on.client.client), { workflowId: delegator.id });
    expect(Object.keys(usageOfSegment(segment!).byNode).sort()).toEqual([
      'delegator/hold/helper/help',
      'delegator/think',
      'delegator/triage',
    ]);
  });

  it('what a migration drops stays in the usage, also after the next one', async () => {
    const { thrifty } = orders;
    await migrated(thrifty);
    await on.deploy('third');
    await migrated(thrifty, { app: editions.third });
    await thrifty.run.answer(openIn(thrifty), 'yes');
    await thrifty.run.result();
    const { total, byNode } = (await thrifty.run.status()).usage;
    expect([total.modelCalls, Object.keys(byNode).sort()]).toEqual([2, ['thrifty/aide/aide/help', 'thrifty/think']]);
  });
});
