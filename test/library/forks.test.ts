import {
  agent,
  AgentError,
  agentTool,
  createStorageKey,
  node,
  nodeLLMRequest,
  parallel,
  parallelMap,
  singleRunStrategy,
  user,
  withReducer,
} from 'polder';
import { describe, expect, it } from 'vitest';
import { z } from 'zod';
import { runNode, sequence } from '../support/graphs.js';
import { call, calls, echo, echoing, play, showPrompt } from './support.js';

it('gives each of two branches that append and request in turn only its own messages', async () => {
  const branch = (name: string) =>
    node(name, async (_: unknown, { llm }) => {
      for (const turn of [1, 2]) {
        llm.appendPrompt(user(`${name}${turn}`));
        await llm.requestLLM();
      }
    });
  const graph = sequence('all', parallel('both', [branch('a'), branch('b')]).collect(), showPrompt);
  const run = await play(graph, null, ({ node }) => `to ${node.at(-1)}`, { systemPrompt: 'S' });
  expect(run.prompts.map((prompt) => prompt.join(' | '))).toEqual([
    'system: S | user: a1',
    'system: S | user: b1',
    'system: S | user: a1 | assistant: to a | user: a2',
    'system: S | user: b1 | assistant: to b | user: b2',
  ]);
  expect(run.output).toEqual(['system: S']);
});

it('maps with bounded concurrency, in item order', async () => {
  let running = 0;
  let most = 0;
  const double = node('double', async (item: number, { sleep }) => {
    most = Math.max(most, ++running);
    await sleep(10_000 - item * 1000);
    running--;
    return item * 2;
  });
  const map = parallelMap('map', double, { concurrency: 3 }).collect();
  expect((await play(map, [1, 2, 3, 4, 5, 6, 7], [])).output).toEqual([2, 4, 6, 8, 10, 12, 14]);
  expect(most).toBe(3);
  expect((await play(map, [], [])).output).toEqual([]);
});

describe('firstSuccess', () => {
  const after = (name: string, seconds: number, succeeds: boolean) =>
    node(name, async (_: unknown, { sleep, emit }) => {
      await sleep(seconds * 1000);
      emit('woke', name);
      if (!succeeds) throw new AgentError('app.No', `${name} failed`);
      return name;
    });

  it('passes over failures, and cancels the rest', async () => {
    const race = parallel('race', [
      after('slow', 30, true),
      after('broken', 10, false),
      after('quick', 20, true),
    ]).firstSuccess();
    const run = await runNode(
      race.transform(async (winner, { sleep }) => (await sleep('1h'), winner)),
      null,
    );
    expect([run.output, run.emitted.map(({ data }) => data)]).toEqual(['quick', ['broken', 'quick']]);
  });

  it('lists the failures when no branch succeeds', async () => {
    const race = parallel('race', [after('a', 1, false), after('b', 2, false)]).firstSuccess();
    await expect(runNode(race, null)).rejects.toMatchObject({
      code: 'NoBranchSelected',
      message: expect.stringMatching(/a failed[^]*b failed/),
    });
  });
});

describe('keep', () => {
  const total = createStorageKey<number>('total');
  const start = node('start', (items: number[], { storage }) => (storage.set(total, 100), items));
  const map = parallelMap(
    'map',
    node('add', (item: number, { storage }) => storage.set(total, storage.getValue(total) + item)),
    { concurrency: 2 },
  );

  it('combines the writes of several branches with a reducer', async () => {
    const keep = [withReducer(total, (merged, next, base = 0) => merged + next - base)];
    expect((await play(sequence('all', start, map.collect({ keep })), [1, 2, 3], [])).storage).toEqual({ total: 106 });
  });

  it('refuses them without one', async () => {
    expect((await play(sequence('all', start, map.collect({ keep: [total] })), [1, 2], [])).error).toMatchObject({
      code: 'MergeConflict',
    });
  });
});

it('copies, serialises, merges and clears storage, and leaves node state alone', async () => {
  const [when, other] = [createStorageKey<Date>('when'), createStorageKey<number>('other')];
  const shuffle = node('shuffle', (_: unknown, { storage, state }) => {
    state(0).set(7);
    storage.set(when, new Date(5));
    const saved = JSON.stringify(storage.toSerializedMap());
    const copy = storage.copy();
    copy.set(other, 1);
    copy.remove(when);
    storage.clear();
    const cleared = storage.has(when);
    storage.putAllSerialized(JSON.parse(saved));
    storage.putAll(copy);
    return [cleared, state(0).get()];
  });
  expect(await play(shuffle, null, [])).toMatchObject({ output: [false, 7], storage: { when: new Date(5), other: 1 } });
});

describe('agentTool', () => {
  const writer = agent({
    name: 'writer',
    description: 'Writes.',
    input: z.string().transform((text) => `${text}!`),
    model: 'demo/writer',
    strategy: nodeLLMRequest().transform(({ text }) => text),
  });
  const adder = agent({
    name: 'adder',
    input: z.object({ a: z.number() }),
    strategy: node('add', ({ a }: { a: number }) => a + 1),
  });
  const looper = agent({
    name: 'looper',
    input: z.string(),
    model: 'demo/looper',
    tools: [echo],
    maxIterations: 6,
    strategy: singleRunStrategy(),
  });
  const tools = [agentTool(writer), agentTool(adder, { name: 'plus_one' }), agentTool(looper)];

  it('wraps an input that is not an object, parses it once, and counts the usage of the child', async () => {
    const script = [
      calls(call('writer', { input: 'hi' }), call('plus_one', { a: 1 }), call('plus_one', { a: 'x' })),
      'poem',
      'done',
    ];
    const run = await play(singleRunStrategy(), 'go', script, { tools });
    expect(run.requests[0]?.tools.slice(0, 2)).toMatchObject([
      {
        name: 'writer',
        description: 'Writes.',
        parameters: { type: 'object', properties: { input: { type: 'string' } } },
      },
      { name: 'plus_one', parameters: { required: ['a'] } },
    ]);
    expect([run.prompts[1], run.prompts[2]?.at(-1)]).toEqual([['user: hi!'], 'tool: poem, 2, InvalidToolCall']);
    expect(run.usage.byModel['demo/writer']?.modelCalls).toBe(1);
  });

  const delegating = ({ model, prompt }: { model: string; prompt: readonly unknown[] }) => {
    if (model === 'demo/looper') return echoing('again');
    return prompt.length === 1 ? calls(call('looper', { input: 'x' })) : 'done';
  };

  it('gives the model an error result when the child runs out of iterations', async () => {
    expect((await play(singleRunStrategy(), 'go', delegating, { tools })).prompts.at(-1)?.at(-1)).toBe(
      'tool: ToolFailed',
    );
  });

  it('ends the run when the child uses up the budget', async () => {
    const run = await play(singleRunStrategy(), 'go', delegating, { tools, budget: { modelCalls: 2 } });
    expect([run.error, run.requests.length]).toMatchObject([{ code: 'BudgetExceeded' }, 2]);
  });
});
