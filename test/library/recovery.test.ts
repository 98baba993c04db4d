// What the ready loops make of a model's habits: silence, calls written as text, and answers that are cut off.
import {
  agentNode,
  AgentError,
  chatAgentStrategy,
  reActStrategy,
  singleRunStrategy,
  structuredOutputWithToolsStrategy,
  subgraphWithTask,
  type Node,
} from 'polder';
import type { ScriptedReply, ScriptedRequest } from 'polder/testing';
import { describe, expect, it } from 'vitest';
import { z } from 'zod';
import { writtenCallIn } from '../../src/library/recovery/written-call.js';
import { sequence } from '../support/graphs.js';
import { call, calls, echo, echoing, play, showPrompt } from './support.js';

const WRITTEN = '<tool_call>{"name": "echo", "arguments": {"text": "a"}}</tool_call>';
const cut = (text: string) => ({ text, truncated: true });

describe.each<[string, Node<string, unknown>]>([
  ['singleRunStrategy', singleRunStrategy()],
  ['chatAgentStrategy', chatAgentStrategy()],
  ['reActStrategy', reActStrategy()],
  ['agentNode', agentNode('agent', { prompt: '#{input}', tools: [echo] })],
])('%s', (_name, loop) => {
  /** Gives these replies where tools are on offer, and the last one from then on. */
  function acting(...replies: ScriptedReply[]) {
    let given = 0;
    return play(loop, 'go', ({ tools, prompt }: ScriptedRequest) => {
      if (!prompt.some((message) => message.role === 'tool') && tools.length > 0) given = 0;
      return tools.length === 0 ? 'hm' : replies[Math.min(given++, replies.length - 1)]!;
    });
  }

  it('accepts silence after a call that succeeded, and not after one that failed or a reply that ran out', async () => {
    expect((await acting(echoing('a'), '')).output).toBe('');
    expect((await acting(calls(call('ecko')), '')).error).toMatchObject({ code: 'ModelFailed' });
    expect((await acting(echoing('a'), cut(''))).error).toMatchObject({ code: 'ModelFailed' });
  });

  it('asks again for a call that is written as text, which leaves no trace', async () => {
    const run = await acting(echoing('a'), WRITTEN, echoing('b'), 'done');
    expect(run.output).toBe('done');
    expect(run.prompts.at(-1)).toContain('tool: echo b');
    expect(run.prompts.at(-1)?.join()).not.toMatch(/tool_call|written as text/);
  });

  it('fails if the call keeps coming as text', async () => {
    expect((await acting(echoing('a'), WRITTEN)).error).toMatchObject({
      code: 'ModelFailed',
      message: expect.stringContaining('wrote a call as text 3 times'),
    });
  });

  it('has a cut-off answer continued', async () => {
    const run = await acting(echoing('a'), cut('Take both, unl'), cut('ess you'), ' drive.');
    expect(run.output).toBe('Take both, unless you drive.');
  });
});

it('silence is no answer before any call, nor the end of a task', async () => {
  expect((await play(singleRunStrategy(), 'go', () => '')).error).toMatchObject({ code: 'ModelFailed' });
  const task = subgraphWithTask('task', { task: (text: string) => text });
  expect((await play(task, 'go', [echoing('a'), '', '', ''])).error).toMatchObject({ code: 'ModelFailed' });
});

describe('a cut-off answer', () => {
  const NOTE = '\n\n[The output limit cut this answer off.]';
  const start = 'You may take both medicines together, unless';

  it.each<[string, ScriptedReply[], string]>([
    ['repeats its last words', ['medicines together, unless you drive.'], `${start} you drive.`],
    ['starts again', [`${start} you drive.`], `${start} you drive.`],
    ['never ends', [cut(' a'), cut(' b')], `${start} a b${NOTE}`],
    ['gets no further', [cut(start)], start + NOTE],
    ['has no more to say', [''], start + NOTE],
  ])('is one message when the model %s', async (_, more, text) => {
    const run = await play(sequence('all', singleRunStrategy(), showPrompt), 'go', [cut(start), ...more]);
    expect(run.output).toEqual(['user: go', `assistant: ${text}`]);
    expect(run.requests).toHaveLength(1 + more.length);
  });

  it('is marked if there is no room or no budget to go on', async () => {
    const full = ({ prompt }: ScriptedRequest) => {
      if (prompt.length > 1) throw new AgentError('ContextLengthExceeded', 'Too long.');
      return cut(start);
    };
    expect((await play(singleRunStrategy(), 'go', full)).output).toBe(start + NOTE);
    const run = await play(singleRunStrategy(), 'go', [cut(start)], { budget: { modelCalls: 1 } });
    expect(run.output).toBe(start + NOTE);
  });

  it('may go on with a call', async () => {
    const run = await play(singleRunStrategy(), 'go', [cut('I will'), echoing('a'), 'done']);
    expect([run.output, run.prompts[2]?.at(-1)]).toEqual(['done', 'tool: echo a']);
  });

  it('is repaired if it is to be JSON', async () => {
    const run = await play(structuredOutputWithToolsStrategy(z.number()), 'go', [cut('12'), '1250']);
    expect([run.output, run.prompts[1]?.at(-1)]).toEqual([1250, expect.stringContaining('corrected JSON')]);
  });
});

describe('a call written as text', () => {
  it.each([
    WRITTEN,
    'I will do that.\n<tool_call>\n<function=echo>\n<parameter=text>a</parameter>',
    '<tool_call>{"name": "invented"}',
    '[TOOL_CALLS]echo[ARGS]{"text": "a"}',
    '<|python_tag|>echo.call(text="a")',
    '<｜tool▁calls▁begin｜><｜tool▁call▁begin｜>echo',
    'Now.<function_calls><invoke name="echo">',
    '<|channel|>commentary to=functions.echo <|message|>{}',
    '```tool_code\nprint(echo(text="a"))\n```',
    '[Called echo with {"text":"a"}]',
    '{"name": "echo", "parameters": {"text": "a"}}',
    '```json\n[{"type": "function", "function": {"name": "echo", "arguments": "{}"}}]\n```',
    '[echo(text="a")]',
    'echo{"text": "a"}',
    '<start_function_call>call:echo{text:a}',
    '```python\nprint(default_api.echo(text="a"))\n```',
    '{"recipient_name": "functions.echo", "parameters": {}}',
  ])('is seen in %j', (text) => {
    expect(writtenCallIn(text, ['echo'])).toBe('certain');
  });

  it.each([
    'I used echo (twice), and echo(a) gave a.',
    'Qwen writes a call of echo in `<tool_call>` tags.',
    '{"name": "Ann", "arguments": 3}',
    '{"name": "echo", "size": 3}',
    'print(1)',
  ])('is not seen in %j', (text) => {
    expect(writtenCallIn(text, ['echo'])).toBeUndefined();
  });

  it.each([
    'Send it this: {"name": "echo", "arguments": {}}',
    'Action: echo\nAction Input: a',
    '{"name": "echo"}',
    '{"echo": {"text": "a"}}',
  ])('is asked about once, and then believed, in %j', async (text) => {
    const run = await play(singleRunStrategy(), 'go', () => text);
    expect([run.output, run.requests.length]).toEqual([text, 2]);
  });

  it('is an answer where no tool is on offer', async () => {
    expect((await play(singleRunStrategy(), 'go', [WRITTEN], { tools: [] })).output).toBe(WRITTEN);
  });
});
