import {
  AgentError,
  createStorageKey,
  node,
  nodeLLMRequest,
  singleRunStrategy,
  strategy,
  subgraph,
  tool,
  user,
  type Context,
} from 'polder';
import { scriptedModel } from 'polder/testing';
import { describe, expect, it } from 'vitest';
import { z } from 'zod';
import { runNode, sequence } from '../support/graphs.js';

const ping = tool({ name: 'ping', description: '', input: z.object({}), effect: 'read', execute: () => 'pong' });
const inNode = <T>(body: (ctx: Context) => T | Promise<T>) => node('body', (_: unknown, ctx) => body(ctx));

describe('iterations', () => {
  it('count start and finish nodes, and a subgraph with its own', async () => {
    const nested = sequence(
      'outer',
      sequence(
        'inner',
        inNode(() => 1),
      ),
    );
    expect((await runNode(nested, null, { settings: { maxIterations: 6 } })).output).toBe(1);
    await expect(runNode(nested, null, { settings: { maxIterations: 5 } })).rejects.toMatchObject({
      code: 'MaxIterationsReached',
      node: 'outer/nodeFinish',
    });
  });

  it('allow 23 tool rounds by default, and attempt() does not catch the limit', async () => {
    const model = scriptedModel(() => ({ toolCalls: [{ name: 'ping', args: {} }] }));
    await expect(
      runNode(singleRunStrategy().attempt(), '', { model, settings: { tools: [ping] } }),
    ).rejects.toMatchObject({ code: 'MaxIterationsReached' });
    expect(model.requests).toHaveLength(25);
  });
});

describe('edges', () => {
  const route = strategy<string, string>('route', ({ nodeStart, nodeFinish, edge, chain }) => {
    const ask = nodeLLMRequest('ask');
    chain(nodeStart, ask);
    edge(ask)
      .onTextMessage((text) => text.startsWith('yes'))
      .forwardTo(nodeFinish);
    edge(ask)
      .onToolCalls()
      .transformed(() => 'calls')
      .forwardTo(nodeFinish);
  });

  it('never take a reply that has calls for text', async () => {
    const model = scriptedModel([{ text: 'yes', toolCalls: [{ name: 'ping', args: {} }] }]);
    expect((await runNode(route, '', { model })).output).toBe('calls');
  });

  it('heed a false predicate, and list what was tried', async () => {
    await expect(runNode(route, '', { model: scriptedModel(['no']) })).rejects.toMatchObject({
      code: 'StuckInNode',
      node: 'route/ask',
      message: expect.stringMatching(/"text":"no".*onTextMessage to "nodeFinish"; onToolCalls to "nodeFinish"/),
    });
  });
});

describe('storage', () => {
  const list = createStorageKey<number[]>('list');

  it('stores a copy and reads a fresh one', async () => {
    const copies = inNode(({ storage }) => {
      const given = [1];
      storage.set(list, given);
      given.push(2);
      storage.getValue(list).push(3);
      return storage.remove(list);
    });
    expect(await runNode(copies, null)).toMatchObject({ output: [1], storage: {} });
  });

  it("checks a key's schema on a read of what another key of that name wrote", async () => {
    const collide = inNode(({ storage }) => {
      storage.set(list, [1]);
      return storage.get(createStorageKey('list', z.string()));
    });
    await expect(runNode(collide, null)).rejects.toMatchObject({ code: 'InvalidStorageValue' });
  });

  it('names the key and the path of a value that it cannot keep', async () => {
    const store = inNode(({ storage }) => storage.set(createStorageKey<unknown>('job'), { steps: [{ run() {} }] }));
    await expect(runNode(store, null)).rejects.toMatchObject({
      code: 'NotSerializable',
      message: expect.stringMatching(/"job".*value\.steps\[0\]\.run/),
    });
  });

  it('names a missing key', async () => {
    await expect(
      runNode(
        inNode(({ storage }) => storage.getValue(list)),
        null,
      ),
    ).rejects.toMatchObject({ code: 'MissingStorageValue', node: 'body' });
  });
});

it('attempt() restores prompt, model and tools, and leaves storage writes', async () => {
  const tried = createStorageKey<boolean>('tried');
  const failing = node('failing', (_: unknown, { llm, storage }) => {
    llm.appendPrompt(user('lost'));
    llm.model = 'other/model';
    llm.tools = [];
    storage.set(tried, true);
    throw new AgentError('app.Broken', 'broken');
  });
  const look = node('look', (result: unknown, { llm }) => [result, llm.prompt.length, llm.model, llm.tools.length]);
  const { output, storage } = await runNode(sequence('g', failing.attempt(), look), null, {
    settings: { model: 'first/model', tools: [ping] },
  });
  expect(output).toEqual([
    { ok: false, error: { code: 'app.Broken', message: 'broken', node: 'g/failing' } },
    0,
    'first/model',
    1,
  ]);
  expect(storage).toEqual({ tried: true });
});

it("refuses a model's call to a tool that is out of scope", async () => {
  const model = scriptedModel([{ toolCalls: [{ name: 'ping', args: {} }] }, 'done']);
  const closed = subgraph<string, string>('closed', { tools: [] }, ({ nodeStart, nodeFinish, chain }) =>
    chain(nodeStart, singleRunStrategy(), nodeFinish),
  );
  await runNode(closed, '', { model, settings: { tools: [ping] } });
  expect(model.requests[1]!.prompt.at(-1)).toMatchObject({
    results: [{ result: { ok: false, error: { code: 'InvalidToolCall' } } }],
  });
});

it('queues requests that overlap, each behind its own messages', async () => {
  const model = scriptedModel(({ prompt }) => `reply ${prompt.length}`);
  const overlap = inNode(async ({ llm }) => {
    await Promise.all(['a', 'b', 'c'].map((text) => (llm.appendPrompt(user(text)), llm.requestLLM())));
    return llm.prompt.map((message) => 'text' in message && message.text);
  });
  expect((await runNode(overlap, null, { model })).output).toEqual(['a', 'reply 1', 'b', 'reply 3', 'c', 'reply 5']);
});

it("checks an agent's output against its schema", async () => {
  await expect(
    runNode(
      inNode(() => 1),
      null,
      { settings: { output: z.string() } as object },
    ),
  ).rejects.toMatchObject({ code: 'InvalidOutput' });
});
