// Migrations that are refused, cut short, raced or repeated. The outside must see each payment once.
import { randomUUID } from 'node:crypto';
import { afterEach, beforeEach, describe, expect, it } from 'vitest';
import { loadApp } from '../../../src/app/load-app.js';
import { reset } from '../../../src/operations/migrate/move.js';
import { prepare, readOpenSegments, type Prepared } from '../../../src/operations/migrate/plan.js';
import { Warnings } from '../../../src/operations/migrate/warnings.js';
import { Deployment, editions, Order, until, type Edition } from './editions.js';

const RESTLESS = { alwaysContinueAsNew: true };
const ONCE_EACH = ['book 40', 'lookUp', 'pay 40', 'refund 7', 'think', 'triage'];
let on: Deployment;

beforeEach(async () => {
  on = new Deployment();
  await on.deploy('first');
});
afterEach(() => on.close());

async function waiting(agent: string, options?: object) {
  const order = await new Order(on, agent, options).start();
  const [request] = await order.asked();
  return { order, request: request!.id };
}

const migrate = async (edition: Edition, { id }: Order, options: object = {}) =>
  (await on.client.migrate({ ids: [id], app: editions[edition], ...options })).runs[0]!;
const segmentOf = async ({ run }: Order) => (await run.handle.describe()).runId;

describe('the command line', () => {
  it('tells safe runs from those that need migrate or cannot move, and a refusal says what to declare', async () => {
    const [steady, fresh, carried] = [
      await waiting('steady'),
      await waiting('approver'),
      await waiting('keeper', RESTLESS),
    ];
    const ids = [steady, fresh, carried].map(({ order }) => order.id) as [string, string, string];
    const segments = await Promise.all([fresh, carried].map(({ order }) => segmentOf(order)));
    await on.deploy('careless');
    await until(async () => (await on.client.list({ status: 'running' })).length === 3);

    const careless = await on.polder('careless', 'check', '--open-runs');
    expect(careless.code).toBe(1);
    expect(careless.stdout).toContain(
      `Run ${ids[2]} cannot move. The schema refuses the stored value of "total": Invalid input: expected object, received number. Declare createStorageKey('total', schema, { migrate }).`,
    );
    expect(careless.stdout).toContain('Safe: 1. Need "polder migrate": 0. Cannot move: 2.');

    const refused = await on.polder('careless', 'migrate', '--all', '--json');
    expect([refused.code, JSON.parse(refused.stdout).runs]).toMatchObject([
      1,
      [
        {
          id: ids[1],
          status: 'refused',
          node: 'approver/wait',
          reason: expect.stringContaining(".renamedFrom('wait')"),
        },
        { id: ids[2], status: 'refused' },
        { id: ids[0], status: 'unchanged' },
      ],
    ]);
    expect(await Promise.all([fresh, carried].map(({ order }) => segmentOf(order)))).toEqual(segments);
    expect(fresh.order.done).toEqual(['pay 40', 'think']);

    await on.deploy('second');
    const checked = await on.polder('second', 'check', '--open-runs', '--json');
    expect([checked.code, JSON.parse(checked.stdout).openRuns]).toMatchObject([
      1,
      {
        safe: [ids[0]],
        needsMigrate: [
          { id: ids[1] },
          { id: ids[2], reason: 'The schema no longer takes the stored value of "total".' },
        ],
        cannotMove: [],
      },
    ]);

    const moved = await on.polder('second', 'migrate', '--all', '--by', 'olga');
    expect([moved.code, moved.stdout]).toEqual([
      0,
      `1 run migrated: ${ids[1]}
  keeps:     1 model call, 1 write
  runs:      model call at approver/triage, read lookUp at approver/lookUp
  reshapes:  a recorded result of pay
  stands at: approval refund at approver/hold

1 run migrated: ${ids[2]}
  reshapes:  the stored value of "total", a recorded result of pay
  stands at: question at keeper/ask

1 run unchanged: ${ids[0]}
  It goes on under this code as it is.

3 runs: 2 migrated, 1 unchanged.
`,
    ]);
    expect((await on.polder('second', 'inspect', ids[1])).stdout).toMatch(/Migrated +.* by olga/);
    expect(await carried.order.run.storage()).toEqual({ total: { cents: 4000 } });
  }, 240_000);

  it('makes a new call once when it is killed halfway, and then run twice at once', async () => {
    const { order, request } = await waiting('approver');
    await on.deploy('second');
    const hurry = order.steer('slow');
    const killed = on.startPolder('second', 'migrate', order.id);
    await until(() => order.done.includes('looking'));
    killed.child.kill('SIGKILL');
    await killed.ended;
    hurry();

    const both = await Promise.all([1, 2].map(() => on.polder('second', 'migrate', order.id, '--json')));
    expect(both.map(({ stdout }) => JSON.parse(stdout).runs[0].status).sort()).toEqual(['migrated', 'unchanged']);
    await order.run.approve(request);
    expect(await order.run.result()).toBe('refunded');
    expect(order.done.filter((call) => call !== 'looking')).toEqual(ONCE_EACH);
    expect((await order.run.inspect()).migrations).toHaveLength(1);
  }, 240_000);
});

describe('an approval that races the migration', () => {
  it.each(['approver', 'parent', 'grandparent'])(
    'of %s is taken by the migrated run, or else refused and can be given again',
    async (agent) => {
      const { order, request } = await waiting(agent);
      await on.deploy('second');
      const approving = order.run.approve(request, { by: 'ann' }).catch((error: unknown) => error);
      expect(await migrate('second', order)).toMatchObject({ status: 'migrated' });
      if (await approving) {
        expect(await approving).toMatchObject({ code: 'NoWorker' });
        await order.run.approve(request, { by: 'ann' });
      }
      expect(await order.run.result()).toBe('refunded');
      expect(order.done.filter((call) => call === 'refund 7')).toHaveLength(1);
    },
  );

  it('and that the old code took after the plan was made is re-enacted with what followed it', async () => {
    const { order, request } = await waiting('body');
    const { client } = on.client;
    const planner = {
      client,
      app: await loadApp(editions.second),
      options: {},
      warnings: new Warnings(),
      divergenceOf: () => ({ recorded: '', now: '' }),
    };
    const planned = await readOpenSegments(client, order.id);
    const prepared = (await prepare(planner, planned)) as Prepared;
    await order.run.answer(request, 'yes');
    const approval = await until(async () => (await order.run.pending()).find(({ kind }) => kind === 'approval'));
    await on.deploy('second');

    const { client: later } = on.client;
    expect(await reset(later, planned, prepared)).toBeUndefined();
    // As if the run had moved between the last look and the reset.
    await reset(later, await readOpenSegments(later, order.id), prepared);

    await order.run.approve(approval.id);
    await expect(order.run.answer(request, 'no')).rejects.toMatchObject({
      code: expect.stringMatching(/AlreadyAnswered|RunClosed/),
    });
    expect(await order.run.result()).toBe('yes refunded');
    expect(order.done).toEqual([...ONCE_EACH, 'inner'].sort());
  });
});

it('fails a run whose record no longer fits, undoes nothing, and migrates it again on code that fits', async () => {
  const { order, request } = await waiting('undoer');
  await on.deploy('careless');
  expect(await migrate('second', order)).toMatchObject({
    status: 'refused',
    reason: expect.stringContaining('Migrate it again'),
  });
  await expect(order.run.result()).rejects.toMatchObject({ code: 'CodeChanged', node: 'undoer/wait' });

  await on.deploy('second');
  expect(await migrate('second', order)).toMatchObject({ status: 'migrated' });
  await order.run.approve(request);
  expect(await order.run.result()).toBe('refunded');
  // Each try makes the new read, and only the first the new model call.
  expect(order.done).toEqual([...ONCE_EACH, 'lookUp'].sort());
});

it("does not have a sub-agent's saga undo what the migration keeps", async () => {
  const { order, request } = await waiting('guardian');
  await on.deploy('second');
  expect(await migrate('second', order)).toMatchObject({ status: 'migrated' });
  await order.run.approve(request);
  expect(await order.run.result()).toBe('refunded');
  expect(order.done.filter((call) => /^(pay|undo)/.test(call))).toEqual(['pay 40', 'pay 40']);
});

it('goes on with runs that are migrated twice, fail, and are resumed', async () => {
  const runs = [
    await waiting('approver'),
    await waiting('parent'),
    await waiting('approver', RESTLESS),
    await waiting('undoer'),
  ];
  for (const edition of ['second', 'third'] as const) {
    await on.deploy(edition);
    for (const { order } of runs) expect(await migrate(edition, order)).toMatchObject({ status: 'migrated' });
  }
  for (const { order, request } of runs) {
    const reopen = order.steer('down');
    await order.run.approve(request);
    if (order.agent === 'undoer') {
      const question = await until(async () => (await order.run.pending()).find(({ kind }) => kind === 'question'));
      await order.run.answer(question.id, 'leave');
    }
    await expect(order.run.result()).rejects.toMatchObject({ code: 'ToolFailed' });
    reopen();
    await order.run.resume({ app: editions.third });
    expect(await order.run.result()).toBe('refunded');
  }
  const [plain, nested, carried, undone] = runs.map(({ order }) => order.done);
  expect(plain).toEqual(ONCE_EACH);
  expect(nested).toEqual([...ONCE_EACH, ...ONCE_EACH.filter((call) => call !== 'refund 7')].sort());
  expect(carried).toEqual(['book 40', 'pay 40', 'refund 7', 'think']);
  // The saga has undone the payment of before the migrations, with its migrated result, and so pays anew.
  expect(undone).toEqual([...ONCE_EACH, 'pay 40', 'undo {"reference":"P40"}'].sort());
}, 240_000);

it('refuses a run with a write in flight, a sub-agent, and a run that has ended', async () => {
  const order = new Order(on, 'approver');
  const hurry = order.steer('slow');
  await order.start();
  await until(() => order.done.includes('pay 40'));
  expect(await migrate('second', order)).toMatchObject({
    status: 'refused',
    reason: 'It is busy: a call of pay is in flight at approver/pay. Try again when it waits.',
  });
  hurry();
  await order.run.deny((await order.asked())[0]!.id);
  await order.run.result();

  const { order: outer } = await waiting('parent');
  const [{ workflowId }] = (await outer.run.status()).children as [{ workflowId: string; node: string }];
  const { runs } = await on.client.migrate({ ids: [order.id, workflowId, 'nobody'], app: editions.second });
  expect(runs.map(({ status, reason }) => `${status}: ${reason}`)).toEqual([
    expect.stringMatching(/^refused: It is not open \(completed\)/),
    `refused: It is a sub-agent, which moves with its run. Migrate "${outer.id}".`,
    expect.stringMatching(/^refused: .*"nobody"/),
  ]);
});

it('moves a pinned run, with its sub-agent, to the current version', async () => {
  const deploymentName = randomUUID();
  async function release(buildId: Edition) {
    const version = { deploymentName, buildId };
    await on.deploy(buildId, {
      workerDeploymentOptions: { useWorkerVersioning: true, version, defaultVersioningBehavior: 'PINNED' },
    });
    const { workflowService } = on.client.client;
    await until(() =>
      workflowService.setWorkerDeploymentCurrentVersion({ namespace: 'default', ...version }).catch(() => false),
    );
  }
  await release('first');
  const { order, request } = await waiting('parent');
  expect(await migrate('second', order)).toMatchObject({
    status: 'refused',
    reason: expect.stringContaining('Make the new version current'),
  });

  await release('second');
  expect(await migrate('second', order)).toMatchObject({
    status: 'migrated',
    plan: { movesTo: { buildId: 'second' } },
  });
  await order.run.approve(request);
  expect(await order.run.result()).toBe('refunded');
  expect(order.done.filter((call) => call === 'pay 40')).toHaveLength(2);
});
