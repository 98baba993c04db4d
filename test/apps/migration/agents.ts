// Each agent thinks, pays, stores a total, waits in its own way, and books the total.
// The second edition adds a model call and a read before that, moves the payment into a subgraph, renames the waiting
// node and reshapes the total. The third renames that node again. The careless one is the second with nothing declared.
import {
  agent,
  conversationStrategy,
  createStorageKey,
  node,
  parallel,
  parallelMap,
  saga,
  singleRunStrategy,
  subAgent,
  topic,
  unwrap,
  type AgentOptions,
  type Context,
} from 'polder';
import { z } from 'zod';
import { edition } from './edition.js';
import { common, isFirst, line, thinking, waiting, type Step } from './steps.js';
import { book, lookUp, pay, refund } from './tools.js';

export * from './pitfalls.js';

const isCareless = edition === 'careless';
const orderOf = (ctx: Context) => ctx.agentInput as string;
const settled = topic('settled', z.number());

const oldTotal = () => createStorageKey('total', z.number());
const shape = z.object({ cents: z.number() });
const newTotal = () =>
  isCareless
    ? createStorageKey('total', shape)
    : createStorageKey('total', shape, { migrate: (euros: number) => ({ cents: euros * 100 }) });
const total = (isFirst ? oldTotal() : newTotal()) as ReturnType<typeof createStorageKey<unknown>>;

const paying = node('pay', async (order: string, ctx) => {
  const paid = unwrap(await ctx.callTool(pay, { order, amount: 40 })) as object;
  if (!((isFirst ? 'ref' : 'reference') in paid)) throw new Error(`The payment gave ${JSON.stringify(paid)}.`);
  ctx.reply('Paid.');
  ctx.storage.set(total, isFirst ? 40 : { cents: 4000 });
  return order;
});

const looking = node('lookUp', async (order: string, ctx) => (unwrap(await ctx.callTool(lookUp, { order })), order));

const booking = node(
  'book',
  async (heard: string, ctx) => {
    const stored = ctx.storage.getValue(total);
    const amount = isFirst ? (stored as number) : (stored as { cents: number }).cents / 100;
    unwrap(await ctx.callTool(book, { order: orderOf(ctx), amount }));
    return heard;
  },
  { reads: [total] },
);

function before(name: string): Step[] {
  if (isFirst) return [thinking('think'), paying];
  const moved = edition === 'second' ? paying.renamedFrom(`${name}/pay`) : paying;
  return [thinking('triage'), looking, thinking('think'), line('billing', [moved])];
}

function agentOf(name: string, make: (name: string) => Step, options: Partial<AgentOptions<string, string>> = {}) {
  return agent({ name, ...common, ...options, strategy: line(name, [...before(name), waiting(make), booking]) });
}

const textOf = (result: { ok: true; value: unknown } | { ok: false; error: { code: string } }) =>
  result.ok ? String(result.value) : result.error.code;
const approving = (name: string): Step =>
  node(name, async (order: string, ctx) => textOf(await ctx.callTool(refund, { order, amount: 7 })));
const asking = (name: string, timeout?: '30 days'): Step =>
  node(name, async (_: string, ctx) => textOf(await ctx.askHuman({ question: 'Go on?', timeout })));

export const approver = agentOf('approver', approving, { timeout: '90 days' });
export const asker = agentOf('asker', (name) => asking(name, '30 days'));
/** An answer ends the sleep, which would outlast any test. */
export const sleeper = agentOf('sleeper', (name) => {
  const sleeping = node('sleep', (order: string, ctx) => ctx.sleep('3 days').then(() => order));
  return parallel(name, [sleeping, asking('wake')]).firstSuccess();
});
export const napper = agentOf('napper', (name) =>
  node(name, async (order: string, ctx) => {
    await ctx.sleep('1s');
    const late = await ctx.askHuman({ question: 'Quick?', timeout: '1s' });
    return `${textOf(late)} ${await ctx.run(asking('ask'), order)}`;
  }),
);
export const awaiter = agentOf('awaiter', (name) =>
  node(name, async (_: string, ctx) => `${textOf(await ctx.waitFor(settled))} ${textOf(await ctx.waitFor(settled))}`),
);
export const listener = agentOf('listener', (name) =>
  node(name, async (_: string, ctx) => `${textOf(await ctx.nextMessage())} ${textOf(await ctx.nextMessage())}`),
);
export const body = agentOf('body', (name) =>
  node(name, async (order: string, ctx) => {
    await ctx.run(thinking('inner'), order);
    return `${await ctx.run(asking('first'), order)} ${await ctx.run(approving('second'), order)}`;
  }),
);
export const forked = agentOf('forked', (name) => {
  const branches = [asking('left'), line('right', [thinking('aside'), approving('refund')])];
  return parallel(name, isFirst ? branches : branches.toReversed())
    .collect()
    .transform((heard) => heard.toSorted().join(' '));
});
export const mapped = agentOf('mapped', (name) => {
  const item = node('item', async (amount: number, ctx) =>
    textOf(await ctx.callTool(refund, { order: orderOf(ctx), amount })),
  );
  const all = parallelMap('all', item).collect();
  return line(name, [node('each', async (_: string, ctx) => (await ctx.run(all, [1, 2, 3])).join(' '))]);
});
export const racer = agentOf('racer', (name) =>
  line(name, [parallel('race', [asking('slow'), thinking('quick')]).firstSuccess(), approving('refund')]),
);
export const undoer = agent({
  name: 'undoer',
  ...common,
  strategy: saga(line('undoer', [...before('undoer'), waiting(approving), booking])),
});
export const looper = agentOf(
  'looper',
  (name) => line(name, [node('say', (order: string) => `${order}\nrefund`), singleRunStrategy()]),
  { tools: [refund] },
);
export const parent = agentOf('parent', (name) => subAgent(approver, { name }));
export const grandparent = agentOf('grandparent', (name) => subAgent(parent, { name }));
export const guardian = agentOf('guardian', (name) => subAgent(undoer, { name }));
export const helper = agent({ name: 'helper', ...common, strategy: thinking('help') });
export const delegator = agentOf('delegator', (name) => line(name, [subAgent(helper), approving('refund')]));

export const chat = agent({
  name: 'chat',
  ...common,
  strategy: isFirst
    ? line('chat', [conversationStrategy()])
    : line('desk', [conversationStrategy()]).renamedFrom('chat'),
});

/** Only its total changes. */
export const keeper = agent({
  name: 'keeper',
  ...common,
  strategy: line('keeper', [paying, asking('ask'), booking]),
});

/** No edition changes it. */
export const steady = agent({ name: 'steady', ...common, strategy: line('steady', [asking('ask')]) });
