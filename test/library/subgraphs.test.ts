import {
  AgentError,
  autoSelectForTask,
  createStorageKey,
  functionalStrategy,
  node,
  nodeAppendPrompt,
  nodeLLMRequest,
  nodeLLMRequestWithoutTools,
  subgraph,
  subgraphWithRetry,
  subgraphWithRetrySimple,
  subgraphWithTask,
  subgraphWithVerification,
  user,
  type Node,
  type SubgraphOptions,
} from 'polder';
import { describe, expect, it } from 'vitest';
import { z } from 'zod';
import { sequence } from '../support/graphs.js';
import { call, calls, clock, echo, echoing, finish, play, showPrompt } from './support.js';

const task = (text: string) => `Do ${text}`;
const ask = (name: string) => nodeLLMRequest(name).transform(({ text }) => text);
const around = <In, Out>(inner: Node<In, Out>, options: SubgraphOptions<Out>) =>
  subgraph<In, Out>('scoped', options, ({ nodeStart, nodeFinish, edge }) => {
    edge(nodeStart).forwardTo(inner);
    edge(inner).forwardTo(nodeFinish);
  });

describe('a scope', () => {
  const narrow = node('narrow', (text: string, { llm }) => {
    llm.tools = llm.tools.filter(({ name }) => name === 'clock');
    return text;
  });

  it.each([
    ['inherited', around(ask('in'), {}), ['echo', 'clock']],
    ['listed', around(ask('in'), { tools: [clock] }), ['clock']],
    ['empty', around(ask('in'), { tools: [] }), []],
    ['narrowed by a node', sequence('scoped', narrow, ask('in')), ['clock']],
  ])('has its tools %s, and restores them', async (_how, scoped, inside) => {
    const run = await play(sequence('all', scoped, ask('out')), 'go', () => 'ok');
    expect(run.offered).toEqual([inside, ['echo', 'clock']]);
  });

  it('can have a model select its tools, aside', async () => {
    const scoped = around(ask('in'), { selectTools: autoSelectForTask('Tell the time') });
    const run = await play(scoped, 'go', ['{"tools":["clock","invented"]}', 'ok']);
    expect(run.prompts).toEqual([[expect.stringMatching(/Tell the time[^]*- echo: Says it back/)], ['user: go']]);
    expect(run.offered).toEqual([[], ['clock']]);
  });

  it('overrides the model, and replaces all parameters', async () => {
    const scoped = around(ask('in'), { model: 'demo/inner', params: { temperature: 1 } });
    const run = await play(sequence('all', scoped, ask('out')), 'go', () => 'ok', { params: { maxOutputTokens: 9 } });
    expect(run.requests.map(({ model, params }) => [model, params])).toEqual([
      ['demo/inner', { temperature: 1 }],
      ['scripted/model', { maxOutputTokens: 9 }],
    ]);
  });

  it("with freshHistory sees only system messages, and leaves the parent's prompt", async () => {
    const graph = sequence('all', ask('before'), around(ask('in'), { freshHistory: true }), ask('after'));
    const run = await play(graph, 'go', ['one', 'two', 'three'], { systemPrompt: 'S' });
    expect(run.prompts.slice(1)).toEqual([
      ['system: S', 'user: one'],
      ['system: S', 'user: go', 'assistant: one', 'user: two'],
    ]);
  });

  it('starts its local keys empty on each entry, and hides them', async () => {
    const key = createStorageKey<number>('n');
    const bump = (name: string) =>
      node(name, (_: unknown, { storage }) => storage.set(key, (storage.get(key) ?? 0) + 1));
    const seen = node('seen', (_: unknown, { storage }) => storage.get(key));
    const local = around(sequence('twice', bump('a'), bump('b'), seen), { locals: [key] });
    const run = await play(
      sequence('all', bump('outer'), sequence('first', local), sequence('second', local)),
      null,
      [],
    );
    expect([run.output, run.storage]).toEqual([2, { n: 1 }]);
  });

  it('shows a failure to onFailure on its way out', async () => {
    const key = createStorageKey<string>('why');
    const failing = node('failing', () => Promise.reject(new AgentError('app.No', 'no')));
    const run = await play(
      around(failing, { onFailure: ({ code }, { storage }) => storage.set(key, code) }).attempt(),
      null,
      [],
    );
    expect([run.output, run.storage]).toMatchObject([{ ok: false }, { why: 'app.No' }]);
  });
});

describe('subgraphWithTask', () => {
  const Reply = z.discriminatedUnion('kind', [
    z.object({ kind: z.literal('paid'), amount: z.number() }),
    z.object({ kind: z.literal('refused') }),
  ]);

  it('requires a call, has a bad result corrected, and returns a union', async () => {
    const paid = { kind: 'paid', amount: 5 };
    const run = await play(subgraphWithTask('pay', { task, output: Reply }), 'it', [
      calls(finish({ kind: 'paid' })),
      calls(finish(paid)),
    ]);
    expect(run.output).toEqual(paid);
    expect(run.requests[0]).toMatchObject({ prompt: [user('Do it')], params: { toolChoice: 'required' } });
    expect(run.requests[0]?.tools.at(-1)?.parameters).toMatchObject({ type: 'object', required: ['result'] });
    expect(JSON.stringify(run.requests[1]?.prompt.at(-1))).toContain('result.amount');
  });

  it('describes a recursive result with references that resolve', async () => {
    const Tree: z.ZodType<object> = z.object({ children: z.array(z.lazy(() => Tree)) });
    const tree = { children: [{ children: [] }] };
    const run = await play(subgraphWithTask('grow', { task, output: Tree }), 'it', [calls(finish(tree))]);
    const described = z.fromJSONSchema(run.requests[0]!.tools.at(-1)!.parameters as never);
    expect([run.output, described.parse({ result: tree })]).toEqual([tree, { result: tree }]);
    expect(described.safeParse({ result: { children: [{ result: tree }] } }).success).toBe(false);
  });

  it.each([null, false, 0, ''])('takes %j for a result', async (result) => {
    expect(
      (await play(subgraphWithTask('any', { task, output: z.unknown() }), 'it', [calls(finish(result))])).output,
    ).toBe(result);
  });

  it('answers every call beside a finish call, and takes the first valid result', async () => {
    const reply = calls(finish(1), finish('first'), call('clock'), finish('second'));
    const shown = subgraphWithTask('task', { task }).transform(async (output, { run }) => [
      output,
      (await run(showPrompt, null)).at(-1),
    ]);
    expect((await play(shown, 'it', [reply])).output).toEqual([
      'first',
      'tool: InvalidToolCall, first, noon, InvalidToolCall',
    ]);
  });

  it('gives each entry its own reminders, and then fails', async () => {
    const one = subgraphWithTask('one', { task, assistantResponseRepeatMax: 2 });
    const graph = sequence(
      'all',
      one,
      subgraphWithTask('two', { task, assistantResponseRepeatMax: 2 }),
      sequence('again', one),
    );
    const slow = ['a', 'b', calls(finish('done'))];
    expect((await play(graph, 'it', [...slow, ...slow, ...slow])).output).toBe('done');
    const { error, requests } = await play(graph, 'it', () => 'chatter');
    expect(error).toMatchObject({
      code: 'ModelFailed',
      node: 'all/one/remind',
      message: expect.stringContaining('after 2 reminders'),
    });
    expect(requests).toHaveLength(3);
  });

  it('can end on a tool of the app', async () => {
    const run = await play(subgraphWithTask('own', { task, tools: [clock], finishTool: echo }), 'it', [echoing('bye')]);
    expect([run.output, run.offered]).toEqual(['echo bye', [['clock', 'echo']]]);
  });

  it('costs 5 iterations, and 2 for each further round', async () => {
    const graph = sequence('all', subgraphWithTask('task', { task }));
    const script = [echoing('a'), calls(finish('done'))];
    expect((await play(graph, 'it', script, { maxIterations: 2 + 7 })).output).toBe('done');
    expect((await play(graph, 'it', script, { maxIterations: 2 + 6 })).error).toMatchObject({
      code: 'MaxIterationsReached',
    });
  });

  it('runs inside a function, which has no iteration limit', async () => {
    const subtask = subgraphWithTask('subtask', { task });
    const many = functionalStrategy('many', async (text: string, { run }) => {
      for (let round = 0; round < 20; round++) text = await run(subtask, text);
      return text;
    });
    expect((await play(many, 'it', ({ prompt }) => calls(finish(`${prompt.length}`)))).output).toBe('58');
  });
});

it('subgraphWithVerification gives the verdict with its input', async () => {
  const verify = subgraphWithVerification('verify', { task: ({ at }: { at: Date }) => `Check ${at.getTime()}` });
  const input = { at: new Date(5) };
  const passed = await play(verify, input, [echoing('a'), calls(finish({ isCorrect: true }))]);
  expect(passed.output).toEqual({ successful: true, feedback: '', input });
  const failed = await play(verify, input, [calls(finish({ isCorrect: false, feedback: 'late' }))]);
  expect(failed.output).toEqual({ successful: false, feedback: 'late', input });
});

describe('subgraphWithRetry', () => {
  const tried = createStorageKey<string[]>('tried');
  const write = nodeLLMRequestWithoutTools('write').transform(({ text }, { storage }) => {
    storage.set(tried, [...(storage.get(tried) ?? []), text]);
    return text;
  });
  const condition = (text: string) => text === 'good' || { successful: false, feedback: `Not ${text}.` };

  it('rewinds prompt and storage, and accumulates feedback', async () => {
    const retrying = subgraphWithRetry<string, string>(
      'retrying',
      { condition, maxRetries: 3, conditionDescription: 'Be good.' },
      ({ nodeStart, nodeFinish, chain }) => chain(nodeStart, write, nodeFinish),
    );
    const run = await play(retrying, 'go', ['bad', 'worse', 'good']);
    expect([run.output, run.storage]).toEqual([{ output: 'good', success: true, retryCount: 3 }, { tried: ['good'] }]);
    expect(run.prompts[2]).toEqual(['user: Be good.', 'user: Not bad.', 'user: Not worse.', 'user: go']);
  });

  it('keeps the last attempt when none will do, however many there are', async () => {
    const run = await play(subgraphWithRetry('retrying', { condition, maxRetries: 40 }, write), 'go', () => 'bad');
    expect(run.output).toEqual({ output: 'bad', success: false, retryCount: 40, feedback: 'Not bad.' });
    expect(run.storage).toEqual({ tried: ['bad'] });
  });

  it('throws away what the condition does', async () => {
    const meddling = subgraphWithRetry(
      'retrying',
      {
        maxRetries: 1,
        async condition(_output, { run, storage }) {
          storage.remove(tried);
          return run(nodeAppendPrompt<boolean>('meddle', [user('psst')]), true);
        },
      },
      write,
    );
    const run = await play(sequence('all', meddling, showPrompt), 'go', ['fine']);
    expect([run.output, run.storage]).toEqual([['user: go', 'assistant: fine'], { tried: ['fine'] }]);
  });

  it('nests, with a count at each level, and does not retry a failure', async () => {
    const inner = subgraphWithRetrySimple('inner', { condition, maxRetries: 2, strict: false }, write);
    const outer = subgraphWithRetrySimple('outer', { condition, maxRetries: 2 }, inner);
    expect((await play(outer, 'go', ['a', 'b', 'c', 'good'])).output).toBe('good');
    expect((await play(outer, 'go', ['a', 'b', 'c', 'd'])).error).toMatchObject({
      code: 'InvalidOutput',
      message: expect.stringContaining('Not d.'),
    });
    expect(await play(outer, 'go', [])).toMatchObject({ error: { code: 'ModelFailed' }, requests: { length: 1 } });
  });
});
