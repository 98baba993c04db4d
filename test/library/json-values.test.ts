import {
  agent,
  agentTool,
  collectItems,
  jsonItems,
  node,
  nodeLLMRequestStructured,
  singleRunStrategy,
  tool,
  unwrap,
} from 'polder';
import { runInMemory, scriptedModel } from 'polder/testing';
import { expect, it } from 'vitest';
import { z } from 'zod';
import { readInput } from '../../src/cli/arguments.js';
import { parseArguments } from '../../src/cli/terminal/requests.js';

const ID = '7300000000000000123';
const booking = z.object({ from: z.date(), id: z.bigint(), guests: z.array(z.string()) });
const WRITTEN = `{"from":"2031-05-01T00:00:00Z","id":${ID},"guests":["Ann"]}`;
const WANTED = { from: new Date('2031-05-01'), id: BigInt(ID), guests: ['Ann'] };
const input = z.string();

it("gives a tool and a sub-agent the dates and bigints in a model's call", async () => {
  const got: unknown[] = [];
  const book = tool({
    name: 'book',
    description: 'Books.',
    effect: 'once',
    input: booking,
    execute: (args) => got.push(args),
  });
  const desk = agent({ name: 'desk', input: booking, strategy: node('note', (args: unknown) => got.push(args)) });
  const args = { from: '2031-05-01', id: ID, guests: '["Ann"]' };
  const model = scriptedModel([{ toolCalls: ['book', 'desk'].map((name) => ({ name, args })) }, 'Booked.']);
  await runInMemory(agent({ name: 'a', input, tools: [book, agentTool(desk)], strategy: singleRunStrategy() }), 'Go', {
    model,
  });
  expect(got).toEqual([WANTED, WANTED]);
});

it('gives them in structured output, and has a number that would be rounded repaired', async () => {
  const ask = (schema: z.ZodType) => agent({ name: 'a', input, strategy: nodeLLMRequestStructured('ask', schema) });
  const first = await runInMemory(ask(booking), 'Go', { model: scriptedModel([WRITTEN]) });
  expect(first.output).toEqual({ ok: true, value: WANTED });
  const model = scriptedModel([WRITTEN, '{"id":7}']);
  expect((await runInMemory(ask(z.object({ id: z.number() })), 'Go', { model })).output).toEqual({
    ok: true,
    value: { id: 7 },
  });
  expect(model.requests[1]!.prompt.at(-1)).toMatchObject({
    text: expect.stringContaining(`id: ${ID} has more digits`),
  });
});

it('gives them in streamed items', async () => {
  const strategy = node('list', (_task: string, { llm }) =>
    collectItems(jsonItems(llm.requestLLMStreaming(), booking)),
  );
  const { output } = await runInMemory(agent({ name: 'a', input, strategy }), 'Go', {
    model: scriptedModel([`[${WRITTEN}]`]),
  });
  expect(output).toEqual([WANTED]);
});

it("takes a date as text in a person's answer", async () => {
  const strategy = node('ask', async (question: string, ctx) =>
    unwrap(await ctx.askHuman({ question, answer: z.date() })),
  );
  const { output } = await runInMemory(agent({ name: 'a', input, strategy }), 'When?', {
    answer: () => ({ action: 'answer', value: '2031-05-01' }),
  });
  expect(output).toEqual(WANTED.from);
});

it('rounds no number on the command line', async () => {
  expect(await readInput(WRITTEN, booking)).toEqual(WANTED);
  await expect(readInput(WRITTEN, z.object({ id: z.coerce.number() }))).rejects.toThrow(`id: ${ID} has more digits`);
  expect(await readInput(`{"id":${ID}}`)).toEqual({ id: ID });
  expect(parseArguments(`{"id":${ID}}`)).toEqual({ id: ID });
});
