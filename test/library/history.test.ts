import {
  assistant,
  HistoryCompressionStrategy,
  node,
  nodeAppendPrompt,
  nodeExecuteTools,
  nodeLLMCompressHistory,
  nodeLLMRequest,
  nodeLLMSendToolResults,
  singleRunStrategyWithHistoryCompression,
  system,
  toolResults,
  user,
  type LLMSession,
  type Message,
} from 'polder';
import type { ScriptedReply } from 'polder/testing';
import { describe, expect, it } from 'vitest';
import { sequence } from '../support/graphs.js';
import { echoing, lines, play, showPrompt } from './support.js';

const { WholeHistory, WholeHistoryMultipleSystemMessages, NoCompression } = HistoryCompressionStrategy;
const calling = (id: string): Message => ({ role: 'assistant', text: '', toolCalls: [{ id, name: 'echo', args: {} }] });
const answering = (id: string) => toolResults([{ callId: id, name: 'echo', result: { ok: true, value: id } }]);
const HISTORY = [
  system('S'),
  user('task'),
  calling('r1'),
  answering('r1'),
  assistant('a1'),
  system('T'),
  user('u2'),
  system('S'),
  assistant('a2'),
];
const history = nodeAppendPrompt('history', HISTORY);

/** The prompt afterwards, and the messages other than system messages that each request was about. */
async function compress(strategy: HistoryCompressionStrategy, script: ScriptedReply[]) {
  const graph = sequence('all', history, nodeLLMCompressHistory('compress', { strategy }), showPrompt);
  const run = await play(graph, null, script);
  return {
    ...run,
    about: run.prompts.map((prompt) => prompt.slice(0, -1).filter((line) => !line.startsWith('system'))),
  };
}
const summarized = (summary: string) => ['system: S', 'system: T', 'user: task', `assistant: ${summary}`];

describe('compression', () => {
  const [task, call, result, a1, u2, a2] = lines(HISTORY.filter(({ role }) => role !== 'system'));

  it.each([
    ['WholeHistory', WholeHistory, [[task, call, result, a1, u2, a2]]],
    ['FromLastNMessages', HistoryCompressionStrategy.FromLastNMessages(4), [[call, result, a1, u2, a2]]],
    ['Chunked', HistoryCompressionStrategy.Chunked(2), [[task], [call, result, a1], [u2, a2]]],
    ['WholeHistoryMultipleSystemMessages', WholeHistoryMultipleSystemMessages, [[task, call, result, a1], [u2], [a2]]],
  ])('%s summarises its part, and keeps each system message once', async (_name, strategy, about) => {
    const summaries = about.map((_, index) => `summary ${index}`);
    const run = await compress(strategy, summaries);
    expect(run.about).toEqual(about);
    expect(run.offered.flat()).toEqual([]);
    expect(run.output).toEqual(summarized(summaries.join('\n\n')));
  });

  it('FromTimestamp summarises what came since', async () => {
    const later = node('later', async (_: unknown, { sleep, now, llm, run }) => {
      await sleep('1h');
      const strategy = HistoryCompressionStrategy.FromTimestamp(now() - 60_000);
      llm.appendPrompt(user('new'), assistant('newer'));
      await run(nodeLLMCompressHistory('compress', { strategy }), null);
    });
    const run = await play(sequence('all', history, later, showPrompt), null, ['recent']);
    expect(run.prompts[0]?.slice(3, -1)).toEqual(['user: new', 'assistant: newer']);
    expect(run.output).toEqual(summarized('recent'));
  });

  const concepts = [
    { keyword: 'city', description: 'Where', factType: 'single' as const },
    { keyword: 'needs', description: 'What' },
  ];

  it('FactRetrieval keeps the facts of each concept', async () => {
    const run = await compress(HistoryCompressionStrategy.FactRetrieval(concepts), [
      '{"facts":["Oslo","Rome"]}',
      '{"facts":["a","b"]}',
    ]);
    expect(run.output).toEqual(
      summarized('Facts from the conversation so far.\n\ncity (Where):\n- Oslo\n\nneeds (What):\n- a\n- b'),
    );
  });

  it('loses nothing when there are no facts, or no compression', async () => {
    const none = ['{"facts":[]}', '{"facts":[]}'];
    expect((await compress(HistoryCompressionStrategy.FactRetrieval(concepts), none)).output).toEqual(lines(HISTORY));
    expect((await compress(NoCompression, [])).output).toEqual(lines(HISTORY));
    const withFallback = HistoryCompressionStrategy.FactRetrieval(concepts, { fallback: WholeHistory });
    expect((await compress(withFallback, [...none, 'whole'])).output).toEqual(summarized('whole'));
  });

  it('refuses a summary that is empty or cut off', async () => {
    expect((await compress(WholeHistory, ['', '', ''])).error).toMatchObject({ code: 'ModelFailed' });
    expect((await compress(WholeHistory, [{ text: 'half', truncated: true }])).error).toMatchObject({
      code: 'ModelFailed',
    });
  });

  it('keeps a last user message that is not answered yet', async () => {
    const graph = sequence(
      'all',
      history,
      nodeAppendPrompt('more', [user('open')]),
      nodeLLMCompressHistory(),
      showPrompt,
    );
    expect((await play(graph, null, ['gist'])).output).toEqual([...summarized('gist'), 'user: open']);
  });

  const ask = nodeLLMRequest().transform(({ toolCalls }) => toolCalls);
  const squeeze = nodeLLMCompressHistory('compress', { retrievalModel: 'demo/cheap' });
  const append = nodeAppendPrompt('append', (results: never) => [toolResults(results)]);
  const bareRequest = node('bare', (_: unknown, { llm }) => llm.requestLLM());

  it.each([
    ['before the calls run', [squeeze, nodeExecuteTools(), nodeLLMSendToolResults()]],
    ['before their results are sent', [nodeExecuteTools(), squeeze, nodeLLMSendToolResults()]],
    ['after their results are appended', [nodeExecuteTools(), append, squeeze, bareRequest]],
    ['when their results are never appended', [nodeExecuteTools(), squeeze, bareRequest]],
  ])('loses no result %s', async (_when, steps) => {
    const run = await play(sequence('all', ask, ...steps), 'go', [echoing('a'), 'gist', 'done']);
    expect(run.prompts[2]).toEqual([
      'user: go',
      'assistant: gist',
      'user: Continue.',
      'assistant: echo()',
      'tool: echo a',
    ]);
    expect(run.requests.map(({ model }) => model)).toEqual(['scripted/model', 'demo/cheap', 'scripted/model']);
  });

  it('keeps the prompt of a long tool loop short', async () => {
    let rounds = 0;
    const loop = singleRunStrategyWithHistoryCompression({ isHistoryTooBig: (prompt) => prompt.length > 8 });
    const run = await play(
      loop,
      'go',
      ({ tools }) => (tools.length === 0 ? 'gist' : ++rounds % 12 ? echoing(`${rounds % 12}`) : 'done'),
      {
        systemPrompt: 'S',
      },
    );
    const sent = run.prompts.filter((_, index) => run.offered[index]!.length > 0);
    expect(sent.slice(1).map((prompt) => prompt.at(-1))).toEqual(
      Array.from({ length: 11 }, (_, round) => `tool: echo ${round + 1}`),
    );
    expect(Math.max(...sent.map(({ length }) => length))).toBe(8);
    expect(sent.at(-1)?.slice(0, 3)).toEqual(['system: S', 'user: go', 'assistant: gist']);
  });
});

describe('history edits', () => {
  const past = [system('S'), user('task'), calling('r1'), answering('r1'), calling('r2'), answering('r2')];

  it.each<[string, (llm: LLMSession) => void, Message[]]>([
    ['leaveLastNMessages(1)', (llm) => llm.leaveLastNMessages(1), [past[0]!, ...past.slice(4)]],
    ['leaveLastNMessages(0)', (llm) => llm.leaveLastNMessages(0), past.slice(0, 1)],
    ['leaveLastNMessages(99)', (llm) => llm.leaveLastNMessages(99), past],
    ['dropLastNMessages(1)', (llm) => llm.dropLastNMessages(1), past.slice(0, 4)],
    ['dropLastNMessages(0)', (llm) => llm.dropLastNMessages(0), past],
    ['dropLastNMessages(99)', (llm) => llm.dropLastNMessages(99), past.slice(0, 1)],
    ['clearHistory', (llm) => llm.clearHistory(), []],
    ['dropTrailingToolCalls', (llm) => (llm.appendPrompt(calling('r3')), llm.dropTrailingToolCalls()), past],
  ])('%s never parts a call from its result', async (_name, edit, left) => {
    const graph = sequence(
      'all',
      nodeAppendPrompt('past', past),
      node('edit', (_: unknown, { llm }) => edit(llm)),
      showPrompt,
    );
    expect((await play(graph, null, [])).output).toEqual(lines(left));
  });
});
