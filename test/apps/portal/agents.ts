// The app that the HTTP API's tests serve.
import { agent, conversationStrategy, createStorageKey, node, saga, strategy, subAgent, topic, unwrap } from 'polder';
import { z } from 'zod';
import { refund } from './tools.js';

const Claim = z.object({ amount: z.number() });
const reference = createStorageKey('reference', z.string());
const booked = topic('booked', z.object({ on: z.date() }));

export const claim = agent({
  name: 'claim',
  description: 'Refunds a claim.',
  input: Claim,
  strategy: strategy<z.infer<typeof Claim>, string>('claim', ({ nodeStart, nodeFinish, chain }) => {
    const pay = node(
      'pay',
      async (asked: z.infer<typeof Claim>, ctx) =>
        ctx.storage.set(reference, unwrap(await ctx.callTool(refund, asked)).reference),
      { writes: [reference] },
    );
    const tell = node('tell', (_: unknown, ctx) => `Paid as ${ctx.storage.getValue(reference)}`, {
      reads: [reference],
    });
    chain(nodeStart, pay, tell, nodeFinish);
  }),
});

export const office = agent({ name: 'office', input: Claim, strategy: subAgent(claim) });

/** It stays open with its payment in doubt. */
export const patient = agent({
  name: 'patient',
  input: Claim,
  strategy: node('pay', async (asked: z.infer<typeof Claim>, ctx) => {
    await ctx.callTool(refund, asked);
    return unwrap(await ctx.waitFor(booked)).on.getUTCFullYear();
  }),
});

/** Its saga asks what to do about a payment that has no undo. */
export const regret = agent({
  name: 'regret',
  input: Claim,
  strategy: saga(
    node('pay', async (asked: z.infer<typeof Claim>, ctx) => {
      await ctx.callTool(refund, asked);
      throw new Error('Changed my mind');
    }),
  ),
});

export const ask = agent({
  name: 'ask',
  input: z.unknown(),
  strategy: node('ask', async (_: unknown, ctx) =>
    unwrap(await ctx.askHuman({ question: 'How many?', answer: z.number() })),
  ),
});

export const echo = agent({
  name: 'echo',
  input: z.unknown(),
  strategy: node('echo', (input: unknown, ctx) => ({ input, caller: ctx.caller })),
});

export const dice = agent({
  name: 'dice',
  input: z.unknown(),
  strategy: strategy<unknown, number>('dice', ({ nodeStart, nodeFinish, chain }) => {
    chain(
      nodeStart,
      node('sides', () => 6),
      node('roll', (sides: number) => Math.random() * sides),
      nodeFinish,
    );
  }),
});

export const chat = agent({
  name: 'chat',
  input: z.string(),
  model: 'test/model',
  systemPrompt: 'Be brief.',
  strategy: conversationStrategy(),
});
