// The app that the studio's browser tests serve.
import {
  agent,
  conversationStrategy,
  createStorageKey,
  node,
  nodeExecuteSingleTool,
  nodeLLMRequest,
  parallel,
  saga,
  singleRunStrategy,
  strategy,
  subAgent,
  unwrap,
  user,
} from 'polder';
import { z } from 'zod';
import { fetchRate, findOrder, post, refund, transfer } from './tools.js';

const Ticket = z.object({ orderId: z.string().min(1), complaint: z.string().describe('In the customer’s own words.') });
type Ticket = z.infer<typeof Ticket>;
const ticket = createStorageKey('ticket', Ticket.extend({ status: z.string() }));

export const tickets = agent({
  name: 'tickets',
  description: 'Answers a complaint, and refunds an order that never came.',
  input: Ticket,
  model: 'demo/support',
  systemPrompt: 'You work in customer support. Refund orders that never arrived, and be brief.',
  tools: [refund],
  strategy: strategy<Ticket, string>('ticket', ({ nodeStart, nodeFinish, edge, chain }) => {
    const remember = node(
      'remember',
      (given: Ticket, { storage }) => {
        storage.set(ticket, { ...given, status: 'open' });
        return { id: given.orderId };
      },
      { writes: [ticket] },
    );
    const lookUp = nodeExecuteSingleTool('lookUp', findOrder).transform(unwrap);
    const resolve = singleRunStrategy();
    const close = node(
      'close',
      (reply: string, { storage }) => {
        storage.set(ticket, { ...storage.getValue(ticket), status: 'closed' });
        return reply;
      },
      { reads: [ticket], writes: [ticket] },
    );
    chain(nodeStart, remember, lookUp);
    edge(lookUp)
      .onCondition(({ delivered }) => delivered)
      .transformed(() => 'Our records show that it was delivered.')
      .label('delivered')
      .forwardTo(close);
    edge(lookUp)
      .transformed(({ id, total }) => `Order ${id} for ${total} EUR never arrived.`)
      .forwardTo(resolve);
    chain(resolve, close, nodeFinish);
  }),
});

const Invoice = z.object({ supplier: z.string(), amount: z.number() });
type Invoice = z.infer<typeof Invoice>;

export const payout = agent({
  name: 'payout',
  description: 'Pays an invoice, and books it in euros.',
  input: Invoice,
  strategy: strategy<Invoice, string>('payout', ({ nodeStart, nodeFinish, chain }) => {
    const pay = node('pay', async (invoice: Invoice, ctx) => ({
      ...invoice,
      ...unwrap(await ctx.callTool(transfer, invoice)),
    }));
    const book = node('book', async ({ amount, reference }: Invoice & { reference: string }, ctx) => {
      return `Booked ${amount * unwrap(await ctx.callTool(fetchRate, {}))} EUR as ${reference}.`;
    });
    chain(nodeStart, pay, book, nodeFinish);
  }),
});

/** It stays open, whatever comes of its payment. */
export const standingOrder = agent({
  name: 'standingOrder',
  input: Invoice,
  strategy: node('pay', async (invoice: Invoice, ctx) => {
    await ctx.callTool(transfer, invoice);
    await ctx.nextMessage();
  }),
});

/** It pays, fails, and tries to take the payment back. */
export const deposit = agent({
  name: 'deposit',
  input: Invoice,
  strategy: saga(
    node('pay', async (invoice: Invoice, ctx) => {
      await ctx.callTool(transfer, invoice);
      throw new Error('The goods are sold out.');
    }),
  ),
});

const allowance = createStorageKey('allowance', z.object({ perDay: z.number() }));

/** It gives back all that it was started with. */
export const expenses = agent({
  name: 'expenses',
  input: z.object({ trip: z.string() }),
  caller: z.object({ employee: z.string() }),
  seeded: [allowance],
  strategy: node(
    'file',
    ({ trip }: { trip: string }, ctx) => ({
      trip,
      caller: ctx.caller,
      ...ctx.storage.getValue(allowance),
      receipts: ctx.takeAttachments(),
    }),
    { reads: [allowance] },
  ),
});

export const monthEnd = agent({
  name: 'monthEnd',
  description: 'Pays an invoice while a model writes the note for it.',
  input: Invoice,
  model: 'demo/support',
  strategy: parallel('monthEnd', [
    subAgent(payout),
    node('note', async ({ supplier }: Invoice, { llm }) => {
      llm.appendPrompt(user(`Thank ${supplier}.`));
      return (await llm.requestLLM()).text;
    }),
  ]).collect(),
});

export const desk = agent({
  name: 'desk',
  description: 'Talks with a customer about their orders.',
  input: z.string(),
  model: 'demo/support',
  tools: [refund],
  strategy: conversationStrategy(),
});

const Terms = z.object({
  accepted: z.boolean(),
  creditLimit: z.number(),
  account: z.bigint(),
  from: z.date(),
  contacts: z.array(z.object({ name: z.string() })),
  payment: z.discriminatedUnion('method', [
    z.object({ method: z.literal('card') }),
    z.object({ method: z.literal('invoice'), days: z.int().default(30) }),
  ]),
  remark: z.string().nullable(),
  region: z.enum(['north', 'south']).optional(),
});

export const onboarding = agent({
  name: 'onboarding',
  description: 'Asks for a new supplier’s terms.',
  input: z.string(),
  strategy: node('terms', async (supplier: string, ctx) => {
    const data = { supplier, country: 'Switzerland', expectedVolume: 120_000 };
    return unwrap(await ctx.askHuman({ question: `On which terms do we take on ${supplier}?`, answer: Terms, data }));
  }),
});

const MARKUP = '<img src="/loaded.png"><b>code</b>';
const marked = createStorageKey<string>(MARKUP);

/** Puts its input, and markup of its own, wherever a run can hold text. */
export const parrot = agent({
  name: 'parrot',
  description: MARKUP,
  input: z.string().meta({ title: MARKUP, description: MARKUP }),
  model: 'demo/support',
  systemPrompt: MARKUP,
  tools: [post],
  strategy: strategy<string, never>('parrot', ({ nodeStart, nodeFinish, edge, chain }) => {
    const say = nodeLLMRequest('<img src=loaded.png>');
    const repeat = node('repeat', async ({ text }: { text: string }, ctx): Promise<never> => {
      ctx.storage.set(marked, text);
      ctx.emit(text, { [text]: text });
      await Promise.all([
        ctx.callTool(post, { [text]: text }),
        ctx.askHuman({ question: text, answer: z.enum([text, 'no']), data: { [text]: text }, assignee: MARKUP }),
      ]);
      throw new Error(text);
    });
    edge(nodeStart).label(MARKUP).forwardTo(say);
    chain(say, repeat, nodeFinish);
  }),
});
