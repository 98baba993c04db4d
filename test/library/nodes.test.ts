import * as polder from 'polder';
import {
  assistant,
  judgeBest,
  llmAsAJudge,
  node,
  nodeAppendPrompt,
  nodeDoNothing,
  nodeExecuteSingleTool,
  nodeExecuteTools,
  nodeLLMModerateMessage,
  nodeLLMModerateText,
  nodeLLMRequest,
  nodeLLMRequestForceOneTool,
  nodeLLMRequestMultipleChoices,
  nodeLLMRequestOnlyCallingTools,
  nodeLLMRequestStreaming,
  nodeLLMRequestStructured,
  nodeLLMSendMessage,
  nodeSelectLLMChoice,
  nodeSetStructuredOutput,
  parallel,
  requestModeration,
  strategy,
  system,
  user,
  workflowTool,
  type AnyNode,
  type AssistantMessage,
  type Edge,
} from 'polder';
import { describe, expect, it } from 'vitest';
import { z } from 'zod';
import { runNode, sequence } from '../support/graphs.js';
import { call, calls, clock, echo, echoing, outcome, play, showPrompt } from './support.js';

const toCalls = node('toCalls', (reply: AssistantMessage) => reply.toolCalls);

describe.each([
  ['nodeLLMRequest', node('lead', () => 'hi'), ['user: hi']],
  ['nodeLLMSendMessage', node('lead', () => user('hi')), ['user: hi']],
  [
    'nodeLLMSendToolResults',
    sequence('lead', nodeLLMRequest(), toCalls, nodeExecuteTools()),
    ['user: go', 'assistant: echo()', 'tool: echo a'],
  ],
])('%s', (family, lead, sent) => {
  const both = ['echo', 'clock'];
  const called = calls(call('clock'));
  it.each([
    ['', undefined, 'ok', both, undefined, ['assistant: ok']],
    ['WithoutTools', undefined, 'ok', [], undefined, ['assistant: ok']],
    ['OnlyCallingTools', undefined, called, both, 'required', ['assistant: clock()']],
    ['ForceOneTool', clock, called, both, { name: 'clock' }, ['assistant: clock()']],
    ['MultipleChoices', { count: 3 }, 'ok', both, undefined, []],
    ['Streaming', undefined, 'ok', both, undefined, ['assistant: ok']],
    ['Structured', z.number(), '7', [], undefined, ['assistant: 7']],
  ])(
    'variant "%s" appends its input, and asks in its way',
    async (variant, argument, reply, tools, choice, appended) => {
      const make = (polder as Record<string, unknown>)[family + variant] as (
        name: string,
        argument: unknown,
      ) => AnyNode;
      const run = await play(sequence('all', lead, make('ask', argument), showPrompt), 'go', ({ node }) =>
        node === 'all/ask' ? reply : echoing('a'),
      );
      expect(run.prompts.at(-1)).toEqual(sent);
      expect(run.offered.at(-1)).toEqual(tools);
      expect(run.requests.at(-1)?.params.toolChoice).toEqual(choice);
      expect(run.output).toEqual([...sent, ...appended]);
    },
  );
});

describe('request nodes', () => {
  it('send images and files, and keep reasoning', async () => {
    const message = user('look', [
      { type: 'image', url: 'https://example.com/a.png' },
      { type: 'file', name: 'a.pdf', mediaType: 'application/pdf', data: 'JVBERg==' },
    ]);
    const run = await play(nodeLLMSendMessage(), message, [{ text: 'a cat', reasoning: 'whiskers' }]);
    expect(run.requests[0]?.prompt).toEqual([message]);
    expect(run.output).toMatchObject({ text: 'a cat', reasoning: 'whiskers' });
  });

  it('override the tool choice for one request, and ask again if the model does not comply', async () => {
    const graph = sequence(
      'all',
      nodeLLMRequestOnlyCallingTools(),
      node('next', () => 'more'),
      nodeLLMRequest(),
    );
    const run = await play(graph, 'go', ['no', echoing('a'), 'done']);
    expect(run.requests.map(({ params }) => params.toolChoice)).toEqual(['required', 'required', undefined]);
    expect(run.prompts[2]).toEqual(['user: go', 'assistant: echo()', 'tool: InvalidToolCall', 'user: more']);
  });

  it('give up on a model that never calls the forced tool, and refuse a tool that is not offered', async () => {
    const forced = nodeLLMRequestForceOneTool('force', clock);
    const stubborn = await play(forced, 'go', () => echoing('a'));
    expect([stubborn.error, stubborn.requests.length]).toMatchObject([{ code: 'ModelFailed' }, 3]);
    expect((await play(forced, 'go', [], { tools: [] })).error).toMatchObject({ code: 'InvalidGraph' });
  });

  it('stream through a transformer, after the structure definition', async () => {
    const counting = nodeLLMRequestStreaming('stream', {
      structureDefinition: 'Use words.',
      async transform(frames) {
        const types = [];
        for await (const frame of frames) types.push(frame.type);
        return types;
      },
    });
    const run = await play(counting, 'go', [{ text: 'a b', ...echoing('a') }]);
    expect(run.prompts).toEqual([['user: go', 'user: Use words.']]);
    expect(run.output).toEqual(['textDelta', 'textDelta', 'toolCall', 'end']);
  });

  it('append only the choice that is selected', async () => {
    let asked = 0;
    const choosing = (index: number) =>
      sequence(
        'all',
        nodeLLMRequestMultipleChoices(),
        nodeSelectLLMChoice('pick', () => index),
        showPrompt,
      );
    const script = () => `choice ${asked++ % 2}`;
    expect((await play(choosing(1), 'go', script)).output).toEqual(['user: go', 'assistant: choice 1']);
    expect((await play(choosing(2), 'go', script)).error).toMatchObject({ code: 'NoBranchSelected' });
  });
});

describe('structured output', () => {
  const City = z.object({ name: z.string(), size: z.int() });
  const paris = { name: 'Paris', size: 2 };

  it('sends schema and examples, repairs with the error, and keeps only the valid reply', async () => {
    const ask = nodeLLMRequestStructured('ask', City, { examples: [paris], repairModel: 'demo/fixer' });
    const graph = sequence(
      'all',
      ask.transform((result, { llm }) => [result, llm.prompt.length]),
    );
    const run = await play(graph, 'go', ['{"name":"Paris"}', '```json\n{"name":"Paris","size":2}\n```']);
    expect(run.output).toEqual([{ ok: true, value: paris }, 2]);
    expect(run.requests[0]?.params.responseFormat).toMatchObject({
      schema: { required: ['name', 'size'] },
      examples: [JSON.stringify(paris)],
    });
    expect(run.requests[1]?.model).toBe('demo/fixer');
    expect(run.prompts[1]?.at(-1)).toContain('size:');
  });

  it.each(['prose', '', { text: '{"name":"Paris","size":2}', truncated: true }])(
    'bounds the repairs of %j',
    async (reply) => {
      const run = await play(nodeLLMRequestStructured('ask', City, { repairs: 3 }), 'go', () => reply);
      expect(run.output).toMatchObject({ ok: false, error: { code: 'InvalidStructuredOutput' } });
      expect(run.requests).toHaveLength(4);
    },
  );

  it('can be set for the later requests of a graph, and no further', async () => {
    const inner = sequence('inner', nodeSetStructuredOutput('set', City), nodeLLMRequest());
    const run = await play(
      sequence(
        'all',
        inner,
        node('next', () => 'more'),
        nodeLLMRequest(),
      ),
      'go',
      ['{}', 'ok'],
    );
    expect(run.requests.map(({ params }) => params.responseFormat?.name)).toEqual(['result', undefined]);
  });
});

describe('edges', () => {
  const routed = (route: (edge: Edge<AssistantMessage>) => Edge<unknown>) =>
    strategy<string, unknown>('routed', ({ nodeStart, nodeFinish, edge, chain }) => {
      const ask = nodeLLMRequest();
      chain(nodeStart, ask);
      route(edge(ask)).forwardTo(nodeFinish);
    });
  const mixed = {
    text: 'so',
    reasoning: 'hm',
    ...calls(call('clock'), call('echo', { text: 'a' }), call('echo', { text: 'b' })),
  };

  it.each<[string, Parameters<typeof routed>[0], unknown]>([
    ['onMessageParts', (edge) => edge.onMessageParts('reasoning'), 'hm'],
    ['onToolCalls', (edge) => edge.onToolCalls(({ name }) => name === 'clock').transformed(({ length }) => length), 1],
    [
      'onToolCall',
      (edge) => edge.onToolCall(echo, ({ text }) => text === 'b').transformed(({ args }) => args),
      { text: 'b' },
    ],
    ['asUserMessage', (edge) => edge.asUserMessage(({ text }) => `${text}?`), user('so?')],
    ['onIsInstance', (edge) => edge.transformed(() => new Date(5)).onIsInstance(Date), new Date(5)],
  ])('%s passes on what it matched', async (_name, route, expected) => {
    expect((await play(routed(route), 'go', [mixed])).output).toEqual(expected);
  });

  it('answer the calls that they filtered out, and send the results that ran', async () => {
    const graph = strategy<string, unknown>('one', ({ nodeStart, nodeFinish, edge, chain }) => {
      const [ask, execute, send] = [nodeLLMRequest(), nodeExecuteSingleTool(), nodeLLMSendMessage()];
      chain(nodeStart, ask);
      edge(ask).onToolCall(echo).forwardTo(execute);
      edge(execute)
        .transformed((result) => [result])
        .asToolResultMessage()
        .forwardTo(send);
      chain(send, nodeFinish);
    });
    expect((await play(graph, 'go', [mixed, 'ok'])).prompts[1]?.at(-1)).toBe(
      'tool: InvalidToolCall, echo a, InvalidToolCall',
    );
  });
});

describe('tool nodes', () => {
  it.each([
    [false, 200],
    [true, 100],
  ])('with parallel %s give results in call order', async (together, latest) => {
    const wait = workflowTool({
      name: 'wait',
      description: '',
      input: z.object({ ms: z.number(), label: z.string() }),
      async execute({ ms, label }, { sleep, emit }) {
        await sleep(ms * 1000);
        emit('woke', ms);
        return label;
      },
    });
    const asked = [200, 100].map((ms) => ({ id: `${ms}`, name: 'wait', args: { ms, label: `after ${ms}` } }));
    const run = await runNode(nodeExecuteTools('execute', { parallel: together }), asked, {
      settings: { tools: [wait] },
    });
    expect(run.output.map(outcome)).toEqual(['after 200', 'after 100']);
    expect(run.emitted[0]?.data).toBe(latest);
  });

  it('tell the model of a direct call, unless asked not to', async () => {
    const told = (appendPrompt: boolean) =>
      sequence('all', nodeExecuteSingleTool('call', echo, { appendPrompt }), showPrompt);
    expect((await play(told(true), { text: 'a' }, [])).output).toEqual([
      'user: Called echo with {"text":"a"}',
      'user: Result of echo: echo a',
    ]);
    expect((await play(told(false), { text: 'a' }, [])).output).toEqual([]);
  });
});

it('appends messages, given or computed, and passes the input on', async () => {
  const graph = sequence(
    'all',
    nodeAppendPrompt('given', [system('Be brief.'), assistant('Hello.')]),
    nodeDoNothing(),
    nodeAppendPrompt('computed', (topic: string) => [user(`About ${topic}`)]),
    showPrompt,
  );
  expect((await play(graph, 'cats', [])).output).toEqual([
    'system: Be brief.',
    'assistant: Hello.',
    'user: About cats',
  ]);
});

describe('moderation', () => {
  const harmful = JSON.stringify({ isHarmful: true, categories: ['violence'] });
  const earlier = nodeAppendPrompt('earlier', [user('before')]);

  it('asks aside about the text alone', async () => {
    const moderate = nodeLLMModerateText('moderate', { moderatingModel: 'demo/guard' });
    const graph = sequence(
      'all',
      earlier,
      moderate.transform((verdict, { llm }) => [verdict, llm.prompt.length, llm.model]),
    );
    const run = await play(graph, 'attack', [harmful]);
    expect(run.output).toEqual([
      { message: user('attack'), moderationResult: JSON.parse(harmful) },
      1,
      'scripted/model',
    ]);
    expect(run.requests[0]).toMatchObject({
      model: 'demo/guard',
      tools: [],
      params: { responseFormat: { name: 'moderation' } },
    });
    expect(run.prompts[0]?.slice(1)).toEqual(['user: attack']);
  });

  it('can include the conversation, or judge it alone', async () => {
    const graph = sequence(
      'all',
      earlier,
      nodeLLMModerateMessage('moderate', { includeCurrentPrompt: true }),
      node('whole', (_: unknown, { llm }) => requestModeration(llm)),
    );
    const run = await play(graph, assistant('attack'), [harmful, harmful]);
    expect(run.prompts.map((prompt) => prompt.at(-1))).toEqual([
      'user: [user] before\n\n[assistant] attack',
      'user: before',
    ]);
  });

  it('fails on a verdict that it cannot read', async () => {
    expect((await play(nodeLLMModerateText(), 'x', () => '{"isHarmful":"no"}')).error).toMatchObject({
      code: 'InvalidStructuredOutput',
    });
  });
});

describe('judges', () => {
  it('see the conversation with results that are not sent yet, and leave it alone', async () => {
    const judge = llmAsAJudge<unknown>('judge', { task: 'Was it polite?', model: 'demo/judge' });
    const graph = sequence(
      'all',
      nodeLLMRequest(),
      toCalls,
      nodeExecuteTools().transform(() => 42),
      judge,
    );
    const run = await play(graph, 'go', [echoing('a'), '{"isCorrect":false,"feedback":"curt"}']);
    expect(run.output).toEqual({ successful: false, feedback: 'curt', input: 42 });
    expect(run.prompts[1]).toEqual(['system: Was it polite?', expect.stringContaining('[result of echo] echo a')]);
  });

  it('take a task that is made from the input and the context', async () => {
    const judge = llmAsAJudge('judge', { task: (amount: number, { path }) => `Is ${amount} right for ${path}?` });
    const run = await play(judge, 42, ['{"isCorrect":true,"feedback":""}']);
    expect(run.prompts[0]?.[0]).toBe('system: Is 42 right for judge?');
    expect(run.output).toEqual({ successful: true, feedback: '', input: 42 });
  });

  const contest = parallel(
    'contest',
    ['a', 'b'].map((name) => node(name, () => name)),
  ).selectByIndex(judgeBest({ task: 'Pick.' }));

  it('have an index out of range repaired', async () => {
    const run = await play(contest, null, ['{"index":2}', '{"index":1}']);
    expect(run.output).toBe('b');
    expect(run.prompts[1]?.at(-1)).toContain('from 0 to 1');
  });

  it.each([-1, 0.5, '0'])('fail rather than take the index %j', async (index) => {
    expect((await play(contest, null, () => JSON.stringify({ index }))).error).toMatchObject({
      code: 'InvalidStructuredOutput',
    });
  });
});
