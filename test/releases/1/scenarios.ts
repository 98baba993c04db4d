// Runs of the frozen app, each in two halves. The recorder plays both on release 1, and saves a history after each.
// The upgrade test plays the first on release 1, and the second on today's code.
import assert from 'node:assert/strict';
import type { AgentClient, HumanRequest, Run } from 'polder/client';
import { raise } from './app/outside.js';
import {
  endingOf,
  idOf,
  resetToStart,
  startRestless,
  untilAsked,
  untilEvent,
  untilInHistory,
  untilReplied,
  untilTool,
  whileLedgerFails,
} from './driving.js';

export interface Scenario {
  /** Also the run's id, and the order whose ledger it writes. */
  name: string;
  /** Starts the run, and takes it to a place where it stays. */
  begin(client: AgentClient, order: string): Promise<void>;
  /** Lets the run end. `shown` are the requests that release 1 listed after the first half. */
  finish(run: Run<unknown>, shown: HumanRequest[], client: AgentClient): Promise<void>;
  ending: { output: string } | { error: string };
  /** All that the run's tools did outside, in alphabetical order. */
  ledger: string[];
  modelCalls: number;
  /** The second half resets the run, so a watcher is told that it was resumed. */
  resetsLate?: true;
  /** The first half ends while a model is writing. */
  stopsInText?: true;
  /** Its histories would add nothing to those of the others. */
  unrecorded?: true;
}

/** The message that makes the model give these replies, each a list of calls. */
const plan = (...replies: object[][]) => JSON.stringify(replies);
const payment = (order: string, amount: number, name = 'pay') => ({ name, args: { order, amount } });
const stockCheck = (order: string) => ({ name: 'check_stock', args: { order } });

function start(client: AgentClient, agent: string, order: string) {
  return client.start(agent, order, { id: order });
}

function giveRating(run: Run<unknown>, shown: HumanRequest[]) {
  return run.answer(idOf(shown, 'rating?'), 5, { by: 'ann' });
}

async function failBesidePayment(client: AgentClient, order: string) {
  const run = await start(client, 'shipper', order);
  await untilTool(run, 'reserve', 'ended');
  raise(order, 'go');
  assert.deepEqual(await endingOf(run), { error: 'ToolFailed' });
  return run;
}

async function repairAndResume(run: Run<unknown>) {
  raise(run.id, 'repaired');
  await run.resume();
  return untilAsked(run, 'rating?');
}

async function carryLargeState(client: AgentClient, order: string) {
  await untilAsked(await startRestless(client, 'hoarder', order, order), 'rating?');
}

const shipped = (order: string) =>
  `(${order}, You said plan, in stock)(${order}, You said plan, paid 10, reserved), rating 5`;

export const scenarios: Scenario[] = [
  {
    name: 'approvals-waiting',
    async begin(client, order) {
      const amounts = [101, 102, 103];
      const run = await client.start('clerk', plan(amounts.map((amount) => payment(order, amount))), { id: order });
      for (const amount of amounts) await untilAsked(run, `pay ${amount}`);
    },
    async finish(run, shown) {
      await run.approve(idOf(shown, 'pay 101'), { by: 'ann' });
      await run.deny(idOf(shown, 'pay 102'), 'Too much.', { by: 'bob' });
      await run.approve(idOf(shown, 'pay 103'), { args: { order: run.id, amount: 53 } });
    },
    ending: { output: 'paid 101, ToolDenied, paid 53' },
    ledger: ['pay 101', 'pay 53'],
    modelCalls: 2,
  },
  {
    name: 'approvals-answered',
    async begin(client, order) {
      const message = plan(
        [payment(order, 101)],
        [payment(order, 102)],
        [payment(order, 103, 'pay_at_once')],
        [payment(order, 104)],
        [payment(order, 105)],
      );
      const run = await client.start('clerk', message, { id: order });
      await run.approve(await untilAsked(run, 'pay 101'), { by: 'ann', reason: 'Agreed.' });
      await run.deny(await untilAsked(run, 'pay 102'), 'Too much.', { by: 'bob' });
      const toEdit = await untilAsked(run, 'pay 104');
      await assert.rejects(run.approve(toEdit, { args: { order, amount: -1 } }), { code: 'InvalidAnswer' });
      await run.approve(toEdit, { args: { order, amount: 54 }, by: 'ann' });
      await untilAsked(run, 'pay 105');
    },
    finish: (run, shown) => run.approve(idOf(shown, 'pay 105')),
    ending: { output: 'paid 101, ToolDenied, TimedOut, paid 54, paid 105' },
    ledger: ['pay 101', 'pay 105', 'pay 54'],
    modelCalls: 6,
  },
  {
    name: 'questions',
    async begin(client, order) {
      const run = await start(client, 'survey', order);
      await run.answer(await untilAsked(run, 'age?'), 40, { by: 'ann' });
      await run.deny(await untilAsked(run, 'income?'), 'That is private.');
      await untilAsked(run, 'rating?');
    },
    finish: giveRating,
    ending: { output: 'questions, age 40, income ToolDenied, reflex TimedOut, rating 5' },
    ledger: [],
    modelCalls: 0,
  },
  {
    name: 'chunked-state',
    begin: carryLargeState,
    finish: giveRating,
    ending: { output: 'chunked-state, stored, intact, rating 5' },
    ledger: [],
    modelCalls: 0,
  },
  {
    name: 'chunks-read-again',
    begin: carryLargeState,
    async finish(run, shown, client) {
      // A replay takes the chunks from the recorded results. After a reset, the worker has to fetch them itself.
      await resetToStart(client, run);
      await untilAsked(run, 'rating?');
      await giveRating(run, shown);
    },
    ending: { output: 'chunks-read-again, stored, intact, rating 5' },
    ledger: [],
    modelCalls: 0,
    resetsLate: true,
    unrecorded: true,
  },
  {
    name: 'streaming',
    async begin(client, order) {
      const run = await start(client, 'streamer', order);
      await untilEvent(run, (event) => event.type === 'textDelta');
      await untilInHistory(run, 'workflowExecutionSignaledEventAttributes');
    },
    finish: async (run) => raise(run.id, 'go'),
    ending: { output: 'streaming, paid 10, The first half, and the second.' },
    ledger: ['pay 10'],
    modelCalls: 1,
    stopsInText: true,
  },
  {
    name: 'conversation',
    async begin(client, order) {
      const { run } = await client.send('desk', plan([payment(order, 10)]), { id: order, messageId: 'first' });
      assert.equal(await untilReplied(run, 'first'), 'paid 10');
      await run.send(plan([stockCheck(order)]), { id: 'second' });
      await untilTool(run, 'check_stock', 'started');
      assert.equal(await run.interrupt(), true);
      assert.equal(await untilReplied(run, 'second'), 'Stopped.');
    },
    async finish(run) {
      // The run must still know this message, or it would pay again.
      await run.send(plan([payment(run.id, 10)]), { id: 'first' });
      await run.send(plan([payment(run.id, 20)]), { id: 'third' });
      assert.equal(await untilReplied(run, 'third'), 'paid 20');
      await run.cancel();
    },
    ending: { error: 'Cancelled' },
    ledger: ['pay 10', 'pay 20'],
    modelCalls: 5,
  },
  {
    name: 'conversation-continued',
    async begin(client, order) {
      const run = await startRestless(client, 'briefDesk', plan([payment(order, 200)]), order);
      await untilAsked(run, 'pay 200');
      await run.send('goodbye', { id: 'queued' });
    },
    async finish(run) {
      assert.equal(await run.interrupt(), true);
    },
    ending: { output: 'You said goodbye' },
    ledger: [],
    modelCalls: 2,
  },
  {
    name: 'asleep',
    async begin(client, order) {
      await untilInHistory(await start(client, 'sleeper', order), 'timerStartedEventAttributes');
    },
    finish: async (run) => raise(run.id, 'go'),
    ending: { output: 'asleep, paid 10, slept, paid 20' },
    ledger: ['pay 10', 'pay 20'],
    modelCalls: 0,
  },
  {
    name: 'paused',
    async begin(client, order) {
      await untilAsked(await start(client, 'cruncher', order), 'rating?');
    },
    finish: giveRating,
    ending: { output: 'paused, crunched, paid 10, rating 5' },
    ledger: ['pay 10'],
    modelCalls: 0,
  },
  {
    name: 'sub-agents',
    async begin(client, order) {
      await untilAsked(await start(client, 'manager', order), 'pay 200');
    },
    finish: (run, shown) => run.approve(idOf(shown, 'pay 200')),
    ending: {
      output: 'sub-agents, (sub-agents, You said small, paid 10), (sub-agents, You said large, paid 20, paid 200)',
    },
    ledger: ['pay 10', 'pay 20', 'pay 200'],
    modelCalls: 2,
  },
  {
    name: 'failed',
    async begin(client, order) {
      await failBesidePayment(client, order);
    },
    async finish(run) {
      await run.answer(await repairAndResume(run), 5);
    },
    ending: { output: shipped('failed') },
    ledger: ['pay 10', 'reserve'],
    modelCalls: 1,
    resetsLate: true,
  },
  {
    name: 'resumed',
    async begin(client, order) {
      await repairAndResume(await failBesidePayment(client, order));
    },
    finish: giveRating,
    ending: { output: shipped('resumed') },
    ledger: ['pay 10', 'reserve'],
    modelCalls: 1,
  },
  {
    name: 'reset',
    async begin(client, order) {
      const run = await start(client, 'buyer', order);
      await run.approve(await untilAsked(run, 'pay 200'));
      await untilAsked(run, 'rating?');
      await resetToStart(client, run);
      await untilAsked(run, 'rating?');
    },
    finish: giveRating,
    ending: { output: 'reset, You said plan, paid 200, reserved, rating 5' },
    ledger: ['pay 200', 'reserve'],
    modelCalls: 1,
  },
  {
    name: 'extended',
    async begin(client, order) {
      const run = await start(client, 'thrifty', order);
      assert.deepEqual(await endingOf(run), { error: 'BudgetExceeded' });
      await run.resume({ budget: { modelCalls: 1 } });
      await untilAsked(run, 'rating?');
    },
    finish: giveRating,
    ending: { output: 'extended, You said one, You said two, rating 5' },
    ledger: [],
    modelCalls: 2,
  },
  {
    name: 'local-retry',
    async begin(client, order) {
      await untilAsked(await start(client, 'haggler', order), 'rating?');
    },
    finish: (run, shown) => run.abort(idOf(shown, 'rating?'), 'Enough.', { by: 'bob' }),
    ending: { error: 'Aborted' },
    ledger: ['pay 30', 'quote at attempt 3'],
    modelCalls: 0,
  },
  {
    name: 'cancelled',
    async begin(client, order) {
      await untilTool(await start(client, 'waiter', order), 'check_stock', 'started');
    },
    finish: (run) => run.cancel(),
    ending: { error: 'Cancelled' },
    ledger: ['pay 10'],
    modelCalls: 0,
  },
  {
    name: 'map-continued',
    async begin(client, order) {
      await untilAsked(await startRestless(client, 'payroll', order, order), 'pay 200');
    },
    finish: (run, shown) => run.approve(idOf(shown, 'pay 200')),
    ending: { output: 'paid 10, paid 20, paid 200, paid 30, total 260' },
    ledger: ['pay 10', 'pay 20', 'pay 200', 'pay 30'],
    modelCalls: 0,
  },
  // In the rest, release 1 would have paid twice or failed.
  {
    name: 'asked-again-in-doubt',
    async begin(client, order) {
      const run = await client.start('clerk', plan([payment(order, 101)], [payment(order, 101)]), { id: order });
      await untilAsked(run, 'pay 101');
    },
    async finish(run, shown) {
      const first = idOf(shown, 'pay 101');
      const second = await whileLedgerFails(run.id, async () => {
        await run.approve(first);
        return untilEvent(run, (event) => event.type === 'request' && event.request.id !== first);
      });
      assert(second.type === 'request');
      await run.approve(second.request.id);
    },
    ending: { output: 'ToolFailed, OutcomeUnknown' },
    ledger: [],
    modelCalls: 3,
    unrecorded: true,
  },
  {
    name: 'reset-above-sub-agent',
    async begin(client, order) {
      await untilAsked(await start(client, 'manager', order), 'pay 200');
    },
    async finish(run, _shown, client) {
      await resetToStart(client, run);
      await untilEvent(run, ({ type }) => type === 'resumed').then(({ cursor }) =>
        untilEvent(run, ({ type }) => type === 'request', cursor),
      );
      await run.approve(await untilAsked(run, 'pay 200'));
    },
    ending: {
      output:
        'reset-above-sub-agent, (reset-above-sub-agent, You said small, paid 10), (reset-above-sub-agent, You said large, paid 20, paid 200)',
    },
    ledger: ['pay 10', 'pay 20', 'pay 200'],
    modelCalls: 2,
    resetsLate: true,
    unrecorded: true,
  },
  {
    // With so long an id, one field more in each call would move a call to the next workflow task.
    name: 'many-large-calls-at-once-inside-a-sub-agent',
    async begin(client, order) {
      raise(order, 'go');
      raise(order, 'repaired');
      await untilAsked(await start(client, 'auditor', order), 'rating?');
    },
    finish: giveRating,
    ending: { output: 'many-large-calls-at-once-inside-a-sub-agent, checked 190, rating 5' },
    ledger: [],
    modelCalls: 0,
    unrecorded: true,
  },
];
