import {
  AgentError,
  agentNode,
  agentSession,
  createStorageKey,
  node,
  nodeLLMRequest,
  parallel,
  parallelMap,
  subgraph,
  tool,
  user,
  workflowTool,
  type Context,
  type Failure,
} from 'polder';
import { describe, expect, it } from 'vitest';
import { z } from 'zod';
import { call, run, sequence } from './support.js';

const note = createStorageKey<unknown>('a.note');
const result = createStorageKey<string>('result');
const problem = createStorageKey<Failure>('problem');

const lookUp = tool({
  name: 'look_up',
  description: 'Looks up.',
  input: z.object({}),
  effect: 'read',
  execute: () => 'found #{a.note}',
});

const store = node('store', (value: unknown, { storage }) => (storage.set(note, value), 'on the edge'), {
  writes: [note],
});
const rendered = async (prompt: string, value: unknown) =>
  (await run(sequence('main', store, agentNode('a', { prompt })), value, ['ok'])).prompts[0];

describe('a template', () => {
  it.each([
    ['#{a.note}', 'text', 'text'],
    ['#{a.note}', { n: [1, null] }, '{"n":[1,null]}'],
    ['#{a.note:order.lines.1}', { order: { lines: ['x', 'y'] } }, 'y'],
    ['#{a.note:k}', new Map([['k', 0]]), '0'],
    ['#{input}, #{agentInput:id}', { id: 7 }, 'on the edge, 7'],
    ['#{a.note} #{input}', '#{input} $& $1 #{nothing}', '#{input} $& $1 #{nothing} on the edge'],
    ['\\#{a.note} ${a.note} #{', 'x', '#{a.note} ${a.note} #{'],
  ])('renders %s of %j', async (template, value, expected) => {
    expect(await rendered(template, value)).toEqual([expected]);
  });

  it.each([
    '#{missing}',
    '#{a.note.id}',
    '#{a.note:di}',
    '#{a.note:id.x}',
    '#{a.note:constructor}',
    '#{a.note:__proto__}',
    '#{1 + 1}',
    "#{missing ?: 'd'}",
  ])('fails on %s, and calls no model', async (prompt) => {
    const { output, requests } = await run(
      sequence('main', store, agentNode('a', { prompt }).attempt()),
      { id: 1 },
      [],
    );
    expect(output).toMatchObject({ ok: false, error: { code: 'MissingStorageValue' } });
    expect(requests).toEqual([]);
  });
});

describe.each([false, true])('an agent node (alwaysContinueAsNew: %s)', (alwaysContinueAsNew) => {
  const options = { alwaysContinueAsNew };

  it('sees its role, instruction and prompt alone, and leaves the outer conversation as it was', async () => {
    const writer = agentNode('writer', {
      role: 'You write.',
      instruction: 'About #{agentInput}.',
      prompt: 'Go.',
      model: 'own/model',
      outputKey: result,
    });
    const graph = subgraph<string, unknown>('main', { tools: [lookUp] }, ({ nodeStart, nodeFinish, chain }) =>
      chain(nodeStart, nodeLLMRequest('before'), writer, nodeLLMRequest('after'), nodeFinish),
    );
    const { prompts, requests, storage } = await run(graph, 'dikes', ['first', 'written', 'last'], options);
    expect(prompts[1]).toEqual(['You write.\n\nAbout dikes.', 'Go.']);
    expect(requests[1]).toMatchObject({ model: 'own/model', tools: [] });
    expect(prompts[2]).toEqual(['The outer system prompt.', 'dikes', 'first', 'written']);
    expect(storage).toEqual({ result: 'written' });
  });

  it('loops over its tools beyond the iteration limit, and leaves their results as text', async () => {
    const script = [...Array.from({ length: 39 }, () => call('look_up')), 'done'];
    const { output, prompts, trace } = await run(
      agentNode('a', { prompt: 'Go.', tools: [lookUp], maxTurns: 40 }),
      '',
      script,
      options,
    );
    expect(output).toBe('done');
    expect(prompts[1]?.at(-1)).toContain('found #{a.note}');
    expect(trace).toMatchObject([
      { node: 'a', agent: 'a', kind: 'turn', promptSource: 'Go.', result: 'done', usage: { modelCalls: 40 } },
    ]);
  });

  it('fails at its turn limit, without making calls that it could not read', async () => {
    let made = 0;
    const looping = agentNode('a', {
      prompt: 'Go.',
      tools: [lookUp],
      maxTurns: 3,
      outputKey: result,
      errorKey: problem,
    });
    const { requests, storage } = await run(looping.attempt(), '', () => call('look_up'), {
      ...options,
      tools: { look_up: () => ++made },
    });
    expect([requests.length, made]).toEqual([3, 2]);
    expect(storage).toEqual({ problem: expect.objectContaining({ code: 'TurnLimitReached' }) });
  });

  it.each([[[]], [[lookUp]]])('validates and repairs typed output', async (tools) => {
    const score = createStorageKey<{ score: number }>('score');
    const judge = agentNode('judge', {
      prompt: 'Go.',
      tools,
      output: z.object({ score: z.number() }),
      outputKey: score,
    });
    expect((await run(judge, '', ['{"score":"high"}', '{"score":3}'], options)).storage).toEqual({
      score: { score: 3 },
    });
    await expect(run(judge, '', () => 'prose', options)).rejects.toMatchObject({ code: 'InvalidStructuredOutput' });
  });

  it('holds either its output or its failure, never both', async () => {
    const flaky = agentNode('flaky', { prompt: 'Go.', outputKey: result, errorKey: problem });
    const after = async (...outcomes: boolean[]) => {
      const rounds = outcomes.map((_, index) => sequence(`round${index}`, flaky.attempt()));
      const script = () => {
        if (outcomes.shift()) return 'fine';
        throw new AgentError('ModelFailed', 'down');
      };
      return Object.keys((await run(sequence('main', ...rounds), '', script, options)).storage);
    };
    expect(await after(true, false)).toEqual(['problem']);
    expect(await after(false, true)).toEqual(['result']);
  });

  it('shares a window of a named session, widened to a prompt, and only with those who name it', async () => {
    const session = agentSession('notes', { window: 3 });
    const speaker = (name: string) => agentNode(name, { prompt: name, session });
    const graph = sequence(
      'main',
      speaker('a'),
      speaker('b'),
      speaker('c'),
      agentNode('outsider', { prompt: 'outsider' }),
      speaker('d'),
    );
    const { prompts } = await run(graph, '', ['A', 'B', 'C', 'O', 'D'], options);
    expect(prompts.slice(3)).toEqual([['outsider'], ['b', 'B', 'c', 'C', 'd']]);
  });
});

describe('an agent node', () => {
  it('runs as a parallel branch, and the trace counts the loser too', async () => {
    const draft = (name: string) => agentNode(name, { prompt: name, outputKey: result });
    const best = parallel('best', [draft('brief'), draft('warm')]).selectByIndex(() => 1);
    const { storage, trace } = await run(best, '', ({ prompt }) =>
      JSON.stringify(prompt).includes('warm') ? 'W' : 'B',
    );
    expect(storage).toEqual({ result: 'W' });
    expect(trace.map(({ node, usage }) => [node, usage.modelCalls]).sort()).toEqual([
      ['best/brief', 1],
      ['best/warm', 1],
    ]);
  });

  it('holds a prompt function to its declared reads, and does not render its text', async () => {
    const prompt = (_: unknown, { storage }: Context) => `${String(storage.getValue(note))} #{input}`;
    expect(
      (await run(sequence('main', store, agentNode('a', { prompt, reads: [note] })), 'x', ['ok'])).prompts,
    ).toEqual([['x #{input}']]);
    await expect(run(sequence('main', store, agentNode('a', { prompt })), 'x', [])).rejects.toMatchObject({
      code: 'ContractViolated',
    });
  });

  it('takes attachments from a prompt function', async () => {
    const image = { type: 'image', url: 'https://example.com/a.png' } as const;
    const { requests } = await run(agentNode('a', { prompt: (text: string) => user(text, [image]) }), 'Look.', ['ok']);
    expect(requests[0]?.prompt).toEqual([{ role: 'user', text: 'Look.', attachments: [image] }]);
  });

  it('holds its workflow tools to toolContract', async () => {
    const jot = workflowTool({
      name: 'jot',
      description: 'Jots.',
      input: z.object({}),
      execute: (_, { storage }) => storage.set(note, 1),
    });
    const stored = async (optionalWrites: (typeof note)[]) =>
      (
        await run(agentNode('a', { prompt: 'Go.', tools: [jot], toolContract: { optionalWrites } }), '', [
          call('jot'),
          'ok',
        ])
      ).storage;
    expect([await stored([note]), await stored([])]).toEqual([{ 'a.note': 1 }, {}]);
  });

  it('keeps the trace bounded, out of storage, and readable by nodes', async () => {
    const many = parallelMap('many', agentNode('a', { prompt: '#{input}' })).collect();
    const read = node('read', (_: unknown, { trace }) => [
      trace.length,
      Math.max(...trace.map(({ result = '' }) => result.length)),
    ]);
    const { output, storage } = await run(
      sequence('main', many, read),
      Array.from({ length: 210 }, (_, index) => index),
      () => 'x'.repeat(3000),
    );
    expect([output, storage]).toEqual([[200, 2000], {}]);
  });

  it.each([
    [{}, 'no prompt'],
    [{ prompt: '#{}' }, 'Its template has #{}'],
    [{ prompt: 'x', maxTurns: 0 }, 'maxTurns is 0'],
    [{ prompt: 'x', outputKey: 'result' }, 'outputKey is not a key'],
    [{ prompt: 'x', outputKey: result, errorKey: result }, 'are both "result"'],
  ])('refuses %j before any call', async (options, message) => {
    await expect(run(agentNode('a', options as { prompt: string }), '', [])).rejects.toMatchObject({
      code: 'InvalidGraph',
      message: expect.stringContaining(message),
    });
  });
});
