// The faults that Koog's users report, against every loop that ships.
import {
  agent,
  chatAgentStrategy,
  createStorageKey,
  node,
  reActStrategy,
  singleRunStrategy,
  singleRunStrategyWithHistoryCompression,
  structuredOutputWithToolsStrategy,
  subgraphWithTask,
  subgraphWithVerification,
  tool,
  type Node,
} from 'polder';
import type { ScriptedReply, ScriptedRequest } from 'polder/testing';
import { describe, expect, it } from 'vitest';
import { z } from 'zod';
import { agentDefinition } from '../../src/graph/agent-definition.js';
import { checkDataFlow } from '../../src/graph/data-flow/check.js';
import { sequence } from '../support/graphs.js';
import { call, calls, echo, echoing, finish, play, showPrompt } from './support.js';

const task = (text: string) => text;
const LOOPS: [string, Node<string, unknown>, ScriptedReply][] = [
  ['singleRunStrategy', singleRunStrategy(), 'done'],
  ['with parallel tools', singleRunStrategy({ parallelTools: true }), 'done'],
  ['with compression', singleRunStrategyWithHistoryCompression({ isHistoryTooBig: () => true }), 'done'],
  ['chatAgentStrategy', chatAgentStrategy(), 'done'],
  ['reActStrategy', reActStrategy(), 'done'],
  ['structured output', structuredOutputWithToolsStrategy(z.string()), '"done"'],
  ['subgraphWithTask', subgraphWithTask('task', { task }), calls(finish('done'))],
  [
    'subgraphWithVerification',
    subgraphWithVerification('check', { task }).transform(({ feedback }) => feedback),
    calls(finish({ isCorrect: true, feedback: 'done' })),
  ],
];

const unstorable = tool({
  name: 'unstorable',
  description: '',
  input: z.object({}),
  effect: 'read',
  execute: () => () => 1,
});

describe.each(LOOPS)('%s', (_name, loop, ending) => {
  /** Gives these replies where tools are on offer, and prose for thoughts and summaries. */
  async function acting(...replies: ScriptedReply[]) {
    let given = 0;
    const script = ({ tools }: ScriptedRequest) => (tools.length === 0 ? 'hm' : replies[given++ % replies.length]!);
    const run = await play(loop, 'go', script, { tools: [echo, unstorable] });
    return { ...run, told: [...new Set(run.prompts.flat().filter((line) => line.startsWith('tool:')))] };
  }

  it('runs a call that comes with text, in any round', async () => {
    const run = await acting({ text: 'First.', ...echoing('a') }, { text: 'Then.', ...echoing('b') }, ending);
    expect([run.output, run.told]).toEqual(['done', ['tool: echo a', 'tool: echo b']]);
  });

  it('answers an invented tool, bad arguments and an unstorable result with errors, and goes on', async () => {
    const malformed = { ...call('echo'), malformedArgs: '{"text": "a' };
    const run = await acting(
      calls(call('ecko'), malformed, call('echo', { text: 1 }), call('unstorable')),
      echoing('a'),
      ending,
    );
    expect(run.told).toEqual([
      'tool: InvalidToolCall, InvalidToolCall, InvalidToolCall, NotSerializable',
      'tool: echo a',
    ]);
    expect(run.output).toBe('done');
  });

  it('stops a model that invents tools for ever', async () => {
    expect((await acting(calls(call('nothing')))).error).toMatchObject({ code: 'MaxIterationsReached' });
  });

  it('asks again after an empty or reasoning-only reply, which leaves no trace', async () => {
    const run = await acting('', { reasoning: 'hm' }, echoing('a'), ' \n', ending);
    expect(run.output).toBe('done');
    expect(run.prompts.at(-1)?.filter((line) => line.includes('empty'))).toHaveLength(1);
  });

  it('fails clearly after three empty replies', async () => {
    const run = await play(loop, 'go', () => ({ reasoning: 'hm', truncated: true }));
    expect(run.error).toMatchObject({
      code: 'ModelFailed',
      message: expect.stringMatching(/3 empty replies.*maxOutputTokens/),
    });
    expect(run.requests).toHaveLength(3);
  });

  it('does not hide a missing write from the check of data flow', () => {
    const key = createStorageKey<string>('unwritten');
    const reader = node('reader', (_: unknown, { storage }) => storage.getValue(key), { reads: [key] });
    const checked = agent({
      name: 'checked',
      input: z.string(),
      tools: [echo],
      strategy: sequence('all', loop, reader),
    });
    expect(checkDataFlow(agentDefinition(checked))).toMatchObject({ errors: [{ node: 'all/reader' }], warnings: [] });
  });

  it('nests in another graph, and leaves it its own tools and parameters', async () => {
    const after = showPrompt.transform((_, { llm }) => [llm.tools.map(({ name }) => name), llm.params]);
    const run = await play(sequence('outer', sequence('inner', loop), after), 'go', ({ tools, prompt }) => {
      if (tools.length === 0) return 'hm';
      return prompt.some(({ role }) => role === 'tool') ? ending : echoing('a');
    });
    expect(run.output).toEqual([['echo', 'clock'], {}]);
  });
});

describe('chatAgentStrategy', () => {
  it('takes text only after a call', async () => {
    const run = await play(chatAgentStrategy(), 'go', ['Hi.', 'Hello.', { text: 'Fine.', ...echoing('a') }, 'done']);
    expect(run.path).toEqual(['request', 'nudge', 'nudge', 'execute', 'sendResults'].map((name) => `chat/${name}`));
    expect(run.prompts[1]?.at(-1)).toContain('echo, clock, __exit__');
  });

  it('ends on its exit tool, and runs the calls beside it', async () => {
    const shown = chatAgentStrategy().transform(async (output, { run }) => [
      output,
      (await run(showPrompt, null)).at(-1),
    ]);
    const run = await play(shown, 'go', [echoing('a'), calls(call('__exit__'), call('clock'))]);
    expect(run.output).toEqual(['Chat finished', 'tool: Chat finished, noon']);
  });
});

describe('reActStrategy', () => {
  it('thinks first, and then at its interval, with no tools on offer', async () => {
    const script = ['plan', echoing('a'), 'so', echoing('b'), echoing('c'), 'and', 'done'];
    const run = await play(reActStrategy({ reasoningInterval: 2, reasoningPrompt: 'Think.' }), 'go', script);
    expect(run.offered.map((tools) => (tools.length > 0 ? 'act' : 'think')).join(' ')).toBe(
      'think act think act act think act',
    );
    expect([run.prompts[0], run.output]).toEqual([['user: go', 'user: Think.'], 'done']);
  });

  it('runs a call that the model makes while it thinks', async () => {
    const run = await play(reActStrategy(), 'go', [{ text: 'I will.', ...echoing('a') }, 'so', 'done']);
    expect(run.prompts[1]).toContain('tool: echo a');
  });

  it.each([0, -1, 1.5])('refuses the interval %d', (reasoningInterval) => {
    expect(() => reActStrategy({ reasoningInterval })).toThrow(/reasoningInterval of "re_act"/);
  });
});

it('structuredOutputWithToolsStrategy offers tools and schema together, and repairs the last reply', async () => {
  const loop = structuredOutputWithToolsStrategy(z.object({ n: z.int() }), { transform: (n: number) => `Count ${n}` });
  const run = await play(loop, 3, [echoing('a'), '{"n":"3"}', '{"n":3}']);
  expect(run.output).toEqual({ n: 3 });
  expect(run.requests[0]).toMatchObject({
    prompt: [{ text: 'Count 3' }],
    tools: { length: 2 },
    params: { responseFormat: {} },
  });
  expect(run.prompts[2]?.slice(-3)).toEqual(['tool: echo a', 'assistant: {"n":"3"}', expect.stringContaining('n:')]);
});
