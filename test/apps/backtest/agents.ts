import {
  agent,
  AgentError,
  createStorageKey,
  node,
  parallel,
  parallelMap,
  saga,
  singleRunStrategy,
  strategy,
  subAgent,
  topic,
  unwrap,
  user,
  type Context,
} from 'polder';
import { z } from 'zod';
import { edited } from './edits.js';
import { findCourier, findOrder, hold, refund } from './tools.js';

const RULES = {
  half: 'Refund half of an opened item.',
  late: 'Refund late returns too.',
  padded: 'Ids are padded.',
  sorry: 'Apologise.',
};
const input = z.string();

export const desk = agent({
  name: 'desk',
  input,
  model: 'openai-chat/desk',
  params: edited('params') ? { maxOutputTokens: 99 } : {},
  systemPrompt: [
    'Settle the order.',
    ...Object.entries(RULES).flatMap(([name, rule]) => (edited(name) ? rule : [])),
  ].join(' '),
  tools: [findOrder, refund],
  strategy: singleRunStrategy(),
});

const atTheDesk = subAgent(desk);

export const exchange = agent({
  name: 'exchange',
  input,
  strategy: saga(
    node('exchange', async (id: string, ctx) => {
      unwrap(await ctx.callTool(hold, { id }));
      await ctx.run(atTheDesk, id);
      if (edited('broken')) throw new AgentError('app.Broken', 'The new code is broken.');
      return unwrap(await ctx.callTool(findCourier, { id }));
    }),
  ),
});

export const batch = agent({
  name: 'batch',
  input: z.array(input),
  strategy: parallelMap('batch', atTheDesk).collect(),
});

const risk = createStorageKey('risk', z.number());

export const screening = agent({
  name: 'screening',
  input,
  strategy: strategy<string, string>('screening', ({ nodeStart, nodeFinish, edge, chain }) => {
    const assess = node('assess', (id: string, { storage }) => (storage.set(risk, 0.1), id), { writes: [risk] });
    const payOut = async (id: string, { callTool }: Context) =>
      `Paid ${unwrap(await callTool(refund, { id, amount: parseInt(id) })).paid}.`;
    const pay = edited('renamed') ? node('payOut', payOut).renamedFrom('pay') : node('pay', payOut);
    const reject = node('reject', (_id: string) => 'Rejected.');
    chain(nodeStart, assess);
    edge(assess)
      .onCondition((_id, { storage }) => storage.getValue(risk) > 0.5)
      .forwardTo(reject);
    edge(assess).forwardTo(pay);
    chain(reject, nodeFinish);
    chain(pay, nodeFinish);
  }),
});

export const shipped = topic('shipped', z.string());

export const waits = agent({
  name: 'waits',
  input,
  strategy: node('waits', async (id: string, ctx) => {
    const message = unwrap(await ctx.nextMessage());
    const colour = unwrap(await ctx.askHuman({ question: edited('reworded') ? 'What colour?' : 'Which colour?' }));
    const carrier = unwrap(await ctx.waitFor(shipped));
    await ctx.sleep(edited('patient') ? '30 days' : 50);
    const silence = await ctx.nextMessage({ timeout: 50 });
    ctx.reply(`${message}, ${colour}, ${carrier}`);
    if (edited('publishes')) await ctx.publish(shipped, 'again', { key: id });
    return edited('patient') ? 'Waited.' : `${silence.ok} at ${new Date().toISOString()}`;
  }),
});

export const sleeper = agent({
  name: 'sleeper',
  input,
  strategy: saga(
    node('sleeper', async (id: string, ctx) => {
      unwrap(await ctx.callTool(hold, { id }));
      await ctx.sleep('1 day');
      return 'Woke.';
    }),
  ),
});

export const hurried = agent({ name: 'hurried', input, timeout: '2s', strategy: subAgent(sleeper) });

const quick = node('quick', async (id: string, ctx) => (await ctx.sleep('2s'), ctx.run(atTheDesk, id)));

export const race = agent({
  name: 'race',
  input,
  strategy: parallel('race', [subAgent(sleeper), quick]).firstSuccess(),
});

export const lottery = agent({
  name: 'lottery',
  input,
  strategy: node('lottery', async (id: string, ctx) => {
    unwrap(await ctx.callTool(hold, { id: `${id} ${Math.random()} ${crypto.randomUUID()}` }));
    return `${unwrap(await ctx.callTool(findCourier, { id }))} ${Math.random()}`;
  }),
});

export const lotteries = agent({
  name: 'lotteries',
  input,
  strategy: strategy<string, string>('lotteries', ({ nodeStart, nodeFinish, chain }) => {
    const draw = (name: string) => node(name, (drawn: string) => `${drawn} ${Math.random()} ${Date.now()}`);
    chain(nodeStart, draw('first'), subAgent(lottery), draw('last'), nodeFinish);
  }),
});

export const echo = agent({
  name: 'echo',
  input,
  strategy: node('echo', async (_input: string, ctx) => {
    for (;;) ctx.reply(`${unwrap(await ctx.nextMessage())}!`);
  }),
});

/** The clock goes into a write, after a reply. */
export const stamped = agent({
  name: 'stamped',
  input,
  model: 'openai-chat/desk',
  params: edited('params') ? { maxOutputTokens: 99 } : {},
  systemPrompt: 'Judge.',
  strategy: node('stamped', async (id: string, ctx) => {
    ctx.llm.appendPrompt(user(id));
    await ctx.llm.requestLLM();
    return unwrap(await ctx.callTool(hold, { id: `${id} at ${Date.now()}` }));
  }),
});

/** Its edits alter what is paid, and leave every write's arguments as they were. */
export const checkout = agent({
  name: 'checkout',
  input,
  strategy: saga(
    strategy<string, string>('checkout', ({ nodeStart, nodeFinish, chain }) => {
      const pay = (id: string, { callTool }: Context) => callTool(refund, { id, amount: parseInt(id) });
      const prepare = node('prepare', async (id: string, ctx) => {
        if (!edited('unasked')) unwrap(await ctx.askHuman({ question: 'Is it in order?' }));
        if (edited('twice')) unwrap(await pay(id, ctx));
        if (!edited('swapped')) unwrap(await ctx.callTool(hold, { id }));
        return id;
      });
      const finish = node('finish', async (id: string, ctx) => {
        unwrap(await pay(id, ctx));
        if (edited('swapped')) unwrap(await ctx.callTool(hold, { id }));
        if (edited('broken')) throw new AgentError('app.Broken', 'The new code is broken.');
        return 'Paid.';
      });
      chain(nodeStart, prepare, finish, nodeFinish);
    }),
  ),
});
