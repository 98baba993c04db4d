import {
  agent,
  conversationStrategy,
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
  type Context,
} from 'polder';
import { z } from 'zod';
import { book, breaks, check, mayTimeOut, note, pay, receipt, reserve, transfer, whoami } from './tools.js';

export const Caller = z.object({ user: z.string(), since: z.iso.date().transform((day) => new Date(day)) });
export const settled = topic('settled', z.object({ n: z.number(), padding: z.string().optional() }));
export const rejected = topic('rejected', z.string());
const limit = createStorageKey('limit', z.number());
const left = createStorageKey<number>('left');

const text = { input: z.string(), model: 'demo/business' } as const;
const pass = (name: string) => node(name, (input: unknown) => input);

export const invoice = agent({
  name: 'invoice',
  input: z.object({ ledger: z.string(), amount: z.number() }),
  strategy: strategy<{ ledger: string; amount: number }, unknown>('invoice', ({ nodeStart, nodeFinish, chain }) => {
    const books = node('book', async ({ ledger, amount }: { ledger: string; amount: number }, ctx) => {
      unwrap(await ctx.callTool(book, { ledger, what: amount }));
      if (amount < 0) throw new Error('The amount is below zero.');
      return amount;
    });
    chain(nodeStart, books, pass('last'), nodeFinish);
  }),
});

const look = node('look', async (_: unknown, ctx) => [
  { runId: ctx.runId, caller: ctx.caller, labels: ctx.labels },
  unwrap(await ctx.callTool(whoami, {})),
  unwrap(await ctx.callTool(pay, {})),
]);

export const looks = agent({ name: 'looks', input: z.unknown(), strategy: look });
export const looksTyped = agent({
  name: 'looksTyped',
  input: z.unknown(),
  caller: Caller,
  strategy: strategy<unknown, unknown[]>('top', ({ nodeStart, nodeFinish, chain }) =>
    chain(nodeStart, pass('first'), subAgent(looks), nodeFinish),
  ),
});
export const looksDeep = agent({
  name: 'looksDeep',
  input: z.unknown(),
  caller: Caller,
  strategy: subAgent(looksTyped),
});

export const undoes = agent({
  name: 'undoes',
  ...text,
  strategy: saga(
    node('undoes', async (ledger: string, ctx) => {
      unwrap(await ctx.callTool(breaks, { ledger }));
      throw new Error('The order is off.');
    }),
  ),
});
export const undoesBelow = agent({ name: 'undoesBelow', ...text, strategy: subAgent(undoes) });

export const seeded = agent({
  name: 'seeded',
  input: z.number(),
  seeded: [limit],
  strategy: strategy<number, unknown>('seeded', ({ nodeStart, nodeFinish, chain }) => {
    const spend = node('spend', (amount: number, { storage }) => storage.set(left, storage.getValue(limit) - amount), {
      reads: [limit],
      writes: [left],
    });
    chain(nodeStart, spend, pass('last'), nodeFinish);
  }),
});

export const asks = agent({
  name: 'asks',
  input: z.object({ assignee: z.string().optional(), data: z.unknown().optional() }),
  strategy: node('asks', async (about: { assignee?: string; data?: unknown }, ctx) =>
    unwrap(await ctx.askHuman({ question: 'Go on?', ...about })),
  ),
});

export const says = agent({ name: 'says', ...text, strategy: singleRunStrategy() });
export const chat = agent({
  name: 'chat',
  ...text,
  systemPrompt: 'Be brief.',
  strategy: conversationStrategy({ idleTimeout: 1, remember: true, compression: false }),
});

const Collect = z.object({
  ledger: z.string(),
  count: z.number(),
  key: z.string().optional(),
  timeout: z.number().optional(),
});

/** Notes each event, until it has had so many. A wait that times out is made again. */
export const collects = agent({
  name: 'collects',
  input: Collect,
  maxIterations: 10_000,
  strategy: strategy<z.infer<typeof Collect>, number[]>('collects', ({ nodeStart, nodeFinish, edge, chain }) => {
    const next = node('next', async (taken: number[], ctx) => {
      const { ledger, key, timeout } = ctx.agentInputAs(Collect);
      const event = await ctx.waitFor(settled, { key, timeout });
      if (!event.ok) return taken;
      unwrap(await ctx.callTool(note, { ledger, what: event.value.n }));
      return [...taken, event.value.n];
    });
    const finish = node('finish', async (taken: number[], ctx) => {
      unwrap(await ctx.callTool(check, { ledger: ctx.agentInputAs(Collect).ledger }));
      return taken;
    });
    chain(
      nodeStart,
      node('begin', (): number[] => []),
      next,
    );
    edge(next)
      .onCondition((taken, ctx) => taken.length < ctx.agentInputAs(Collect).count)
      .forwardTo(next);
    chain(next, finish, nodeFinish);
  }),
});

export const waitsOnce = agent({
  name: 'waitsOnce',
  input: z.number().nullable(),
  strategy: node(
    'wait',
    async (timeout: number | null, ctx) => unwrap(await ctx.waitFor(settled, { timeout: timeout ?? undefined })).n,
  ),
});
export const waitsBelow = agent({ name: 'waitsBelow', input: z.number().nullable(), strategy: subAgent(waitsOnce) });

const Waiting = z.object({ ledger: z.string(), on: z.enum(['event', 'second event', 'answer']) });
type Waiting = z.infer<typeof Waiting>;

/** Whether a word came in time. */
async function hears({ on }: Waiting, ctx: Context) {
  if (on === 'answer') return (await ctx.askHuman({ question: 'Has it been paid?', timeout: 200 })).ok;
  const first = on === 'second event' && ctx.waitFor(settled, { timeout: 1_000 });
  const [word] = await Promise.all([ctx.waitFor(settled, { timeout: 200 }), first]);
  return word.ok;
}

async function paysAndChecks(ledger: string, hasHeard: boolean, ctx: Context) {
  unwrap(await ctx.callTool(hasHeard ? note : book, { ledger, what: hasHeard ? 'on word' : 'on timeout' }));
  unwrap(await ctx.callTool(check, { ledger }));
  return hasHeard;
}

/** The two ways pay with different tools, so that the ledger cannot tell that they are one payment. */
export const fallsBack = agent({
  name: 'fallsBack',
  input: Waiting,
  strategy: node('pay', async (input: Waiting, ctx) => paysAndChecks(input.ledger, await hears(input, ctx), ctx)),
});
export const fallsBackBelow = agent({ name: 'fallsBackBelow', input: Waiting, strategy: subAgent(fallsBack) });

const Heard = z.object({ ledger: z.string(), hasHeard: z.boolean() });
export const paysBelow = agent({
  name: 'paysBelow',
  input: Heard,
  strategy: node('pay', ({ ledger, hasHeard }: z.infer<typeof Heard>, ctx) => paysAndChecks(ledger, hasHeard, ctx)),
});
export const fallsBackAbove = agent({
  name: 'fallsBackAbove',
  input: Waiting,
  strategy: strategy<Waiting, boolean>('above', ({ nodeStart, nodeFinish, chain }) => {
    const wait = node('wait', async (input: Waiting, ctx) => ({ ...input, hasHeard: await hears(input, ctx) }));
    chain(nodeStart, wait, subAgent(paysBelow), nodeFinish);
  }),
});

export const waitsTwice = agent({
  name: 'waitsTwice',
  input: z.null(),
  strategy: node('both', async (_: null, ctx) =>
    (await Promise.all([ctx.waitFor(settled), ctx.waitFor(settled)])).map((event) => unwrap(event).n),
  ),
});

export const either = agent({
  name: 'either',
  input: z.null(),
  strategy: parallel('either', [
    node('settled', async (_: null, ctx: Context) => `settled ${unwrap(await ctx.waitFor(settled)).n}`),
    node('rejected', async (_: null, ctx: Context) => `rejected ${unwrap(await ctx.waitFor(rejected))}`),
  ]).firstSuccess(),
});

export const relays = agent({
  name: 'relays',
  input: z.string(),
  strategy: node('relay', async (key: string, ctx) => {
    await ctx.publish(settled, unwrap(await ctx.waitFor(settled)), { key });
    return unwrap(await ctx.waitFor(rejected));
  }),
});

const Race = z.object({ ledger: z.string(), pays: z.enum(['after', 'inside', 'in sub-agents', 'alike', 'before']) });
type Race = z.infer<typeof Race>;

const payOneWay = node('pay', async ({ ledger, hasHeard }: z.infer<typeof Heard>, ctx) => {
  unwrap(await ctx.callTool(hasHeard ? note : book, { ledger, what: hasHeard ? 'on word' : 'on timeout' }));
});
export const paysOneWay = agent({ name: 'paysOneWay', input: Heard, strategy: payOneWay });

async function endsBranch({ ledger, pays }: Race, hasHeard: boolean, ctx: Context) {
  if (pays === 'inside') await ctx.run(payOneWay, { ledger, hasHeard });
  if (pays === 'in sub-agents') await ctx.run(subAgent(paysOneWay), { ledger, hasHeard });
  if (pays === 'alike') unwrap(await ctx.callTool(book, { ledger, what: 'on timeout' }));
  return hasHeard;
}

const confirm = node('confirm', async (_: null, ctx) => ctx.sleep(500));

const wordOrDeadline = parallel('race', [
  node('word', async (input: Race, ctx: Context) => endsBranch(input, (await ctx.waitFor(settled)).ok, ctx)),
  node('deadline', async (input: Race, ctx: Context) => {
    await ctx.sleep(1_000);
    unwrap(await ctx.callTool(mayTimeOut, { ledger: input.ledger }));
    await endsBranch(input, false, ctx);
    if (input.pays === 'inside') await ctx.run(confirm, null);
    return false;
  }),
]).firstSuccess();

/** Like `fallsBack`, with a race in the place of the wait's own timeout. */
export const races = agent({
  name: 'races',
  input: Race,
  strategy: node('order', async (input: Race, ctx) => {
    const { ledger, pays } = input;
    if (pays === 'before') unwrap(await ctx.callTool(book, { ledger, what: 'deposit' }));
    const hasHeard = await ctx.run(wordOrDeadline, input);
    if (pays === 'after') await ctx.run(payOneWay, { ledger, hasHeard });
    unwrap(await ctx.callTool(check, { ledger }));
    return hasHeard;
  }),
});
export const racesBelow = agent({ name: 'racesBelow', input: Race, strategy: subAgent(races) });

const Banks = z.object({ ledger: z.string(), firstBank: z.enum(['note', 'book', 'transfer', 'nothing']) });
type Banks = z.infer<typeof Banks>;

const firstBank = node('first bank', async ({ ledger, firstBank }: Banks, ctx: Context) => {
  const payment = { ledger, what: 'payment' };
  if (firstBank !== 'transfer') unwrap(await ctx.callTool(mayTimeOut, { ledger }));
  if (firstBank !== 'nothing') unwrap(await ctx.callTool({ note, book, transfer }[firstBank], payment));
  return ledger;
});
const secondBank = node('second bank', async ({ ledger }: Banks, ctx: Context) => {
  unwrap(await ctx.callTool(book, { ledger, what: 'payment' }));
  unwrap(await ctx.callTool(receipt, { ledger }));
  return ledger;
});
const finish = node('finish', async (ledger: string, ctx) => {
  unwrap(await ctx.callTool(check, { ledger }));
  return 'paid';
});

/** Tries one bank, and then the other. The second pays with `book`, and the first with the tool that the input names. */
export const triesTwoBanks = agent({
  name: 'triesTwoBanks',
  input: Banks,
  strategy: strategy<Banks, string>('banks', ({ nodeStart, nodeFinish, chain }) => {
    const step = (name: string) => node(name, (banks: Banks) => banks);
    const pay = parallel('pay', [firstBank, secondBank], { concurrency: 1 }).firstSuccess();
    chain(nodeStart, step('begin'), step('prepare'), pay, finish, nodeFinish);
  }),
});
export const triesTwoBanksBelow = agent({
  name: 'triesTwoBanksBelow',
  input: Banks,
  strategy: subAgent(triesTwoBanks),
});

export const atFirstBank = agent({ name: 'atFirstBank', input: Banks, strategy: firstBank });
export const atSecondBank = agent({ name: 'atSecondBank', input: Banks, strategy: secondBank });

/** Each sub-agent holds all of the budget, so they take turns. */
export const sharesBudget = agent({
  name: 'sharesBudget',
  input: Banks,
  budget: { modelCalls: 5 },
  strategy: strategy<Banks, string>('banks', ({ nodeStart, nodeFinish, chain }) => {
    const pay = parallel('pay', [subAgent(atFirstBank), subAgent(atSecondBank)]).firstSuccess();
    chain(nodeStart, pay, finish, nodeFinish);
  }),
});

/** The first branch can fail after it has paid, and the second after a write that is no payment. */
export const writesAtBothBanks = agent({
  name: 'writesAtBothBanks',
  input: Banks,
  strategy: parallel(
    'pay',
    [
      secondBank,
      node('other bank', async (banks: Banks, ctx: Context) => {
        unwrap(await ctx.callTool(note, { ledger: banks.ledger, what: 'session' }));
        return ctx.run(firstBank, banks);
      }),
    ],
    { concurrency: 1 },
  ).firstSuccess(),
});

type Item = Banks & { isFirstBank: boolean };

/** The banks change places when the first one comes up. */
export const triesListedBanks = agent({
  name: 'triesListedBanks',
  input: Banks,
  strategy: strategy<Banks, string>('banks', ({ nodeStart, nodeFinish, chain }) => {
    const list = node('list', async (banks: Banks, ctx): Promise<Item[]> => {
      const isUp = (await ctx.callTool(mayTimeOut, { ledger: banks.ledger })).ok;
      return [!isUp, isUp].map((isFirstBank) => ({ ...banks, isFirstBank }));
    });
    const bank = node('bank', (item: Item, ctx: Context) => ctx.run(item.isFirstBank ? firstBank : secondBank, item));
    chain(nodeStart, list, parallelMap('pay', bank, { concurrency: 1 }).firstSuccess(), finish, nodeFinish);
  }),
});

const padding = createStorageKey<string>('padding');
const Carried = z.object({ ledger: z.string(), characters: z.number() });
type Carried = z.infer<typeof Carried>;

/** A saga inside a saga, with a state of the given size. Its first node ends well even if the run is cancelled. */
export const carriesSaga = agent({
  name: 'carriesSaga',
  input: Carried,
  strategy: saga(
    strategy<Carried, unknown>('outer', ({ nodeStart, nodeFinish, chain }) => {
      const inner = strategy<Carried, unknown>('inner', ({ nodeStart, nodeFinish, chain }) => {
        const reserves = node('reserve', async ({ ledger, characters }: Carried, ctx) => {
          ctx.storage.set(padding, 'x'.repeat(characters));
          unwrap(await ctx.callTool(reserve, { ledger }));
          await ctx.shielded(() => ctx.callTool(check, { ledger }));
        });
        chain(nodeStart, reserves, pass('last'), nodeFinish);
      });
      chain(nodeStart, saga(inner), nodeFinish);
    }),
  ),
});
