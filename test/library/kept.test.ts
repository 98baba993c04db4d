import fc from 'fast-check';
import {
  assistant,
  HistoryCompressionStrategy,
  kept,
  node,
  nodeAppendPrompt,
  nodeLLMCompressHistory,
  pairCalls,
  replaceHistoryWithTLDR,
  singleRunStrategyWithHistoryCompression,
  system,
  toolResults,
  user,
  type LLMSession,
  type Message,
} from 'polder';
import { describe, expect, it } from 'vitest';
import { DIALECTS, provider, weather } from '../models/support.js';
import { sequence } from '../support/graphs.js';
import { holds } from '../support/properties.js';
import { echoing, expectValidTranscript, lines, play, showPrompt } from './support.js';

const { WholeHistory, WholeHistoryMultipleSystemMessages } = HistoryCompressionStrategy;
const calling = (...ids: string[]): Message => ({
  role: 'assistant',
  text: '',
  toolCalls: ids.map((id) => ({ id, name: id, args: {} })),
});
const answering = (id: string) => toolResults([{ callId: id, name: id, result: { ok: true, value: id } }]);
const editing = (edit: (llm: LLMSession) => unknown) =>
  node('edit', async (_: unknown, { llm }) => void (await edit(llm)));
const gist = ({ params }: { params: { responseFormat?: unknown } }) =>
  params.responseFormat ? '{"facts":["f"]}' : 'gist';

const history = nodeAppendPrompt('history', [
  system('S'),
  kept(user('task')),
  kept(calling('a')),
  answering('a'),
  calling('b'),
  answering('b'),
  calling('c'),
  kept(answering('c')),
  assistant('old'),
  kept(user('rule')),
  kept(assistant('promise')),
  user('chat'),
  assistant('last'),
]);
const KEPT = [
  'system: S',
  'user: task',
  'assistant: a()',
  'tool: a',
  'assistant: c()',
  'tool: c',
  'user: rule',
  'assistant: promise',
];

describe('compression', () => {
  it.each<[string, HistoryCompressionStrategy]>([
    ['WholeHistory', WholeHistory],
    ['WholeHistoryMultipleSystemMessages', WholeHistoryMultipleSystemMessages],
    ['FromLastNMessages', HistoryCompressionStrategy.FromLastNMessages(1)],
    ['FromTimestamp', HistoryCompressionStrategy.FromTimestamp(0)],
    ['Chunked', HistoryCompressionStrategy.Chunked(3)],
    ['FactRetrieval', HistoryCompressionStrategy.FactRetrieval([{ keyword: 'k', description: 'd' }])],
    ['a strategy that empties its session', (llm) => (llm.clearHistory(), Promise.resolve('mine'))],
  ])('by %s leaves the kept messages once and in order, however often it runs', async (_name, strategy) => {
    const compressions = ['one', 'two', 'three'].map((name) => nodeLLMCompressHistory(name, { strategy }));
    const run = await play(sequence('all', history, ...compressions, showPrompt), null, gist);
    expect(run.output).toEqual([...KEPT, 'user: Continue.', expect.stringMatching(/^assistant: (gist|Facts|mine)/)]);
  });

  it.each([
    [HistoryCompressionStrategy.FromLastNMessages(3), [['assistant: promise', 'user: chat', 'assistant: last']]],
    [HistoryCompressionStrategy.FromTimestamp(8e15), []],
    [
      HistoryCompressionStrategy.Chunked(8),
      [
        [...KEPT.slice(1, 4), 'assistant: b()', 'tool: b', ...KEPT.slice(4, 6), 'assistant: old'],
        ['user: rule', 'assistant: promise', 'user: chat', 'assistant: last'],
      ],
    ],
  ])('summarises the stretches that it would without marks (%#)', async (strategy, about) => {
    const run = await play(sequence('all', history, nodeLLMCompressHistory('compress', { strategy })), null, gist);
    expect(run.prompts.map((prompt) => prompt.slice(1, -1))).toEqual(about);
  });

  it('in a tool loop sends a kept message with every request', async () => {
    let rounds = 0;
    const loop = singleRunStrategyWithHistoryCompression({ isHistoryTooBig: (prompt) => prompt.length > 6 });
    const graph = sequence('all', nodeAppendPrompt('rules', [user('first'), kept(user('rule'))]), loop);
    const run = await play(graph, 'go', ({ tools }) =>
      tools.length === 0 ? 'gist' : ++rounds % 6 ? echoing('x') : 'done',
    );
    expect(run.prompts.at(-1)).toContain('assistant: gist');
    for (const prompt of run.prompts) expect(prompt.filter((line) => line === 'user: rule')).toHaveLength(1);
  });
});

describe('trimming', () => {
  it.each<[string, (llm: LLMSession) => void, string[]]>([
    ['leaveLastNMessages(0)', (llm) => llm.leaveLastNMessages(0), KEPT],
    ['leaveLastNMessages(1)', (llm) => llm.leaveLastNMessages(1), [...KEPT, 'user: Continue.', 'assistant: last']],
    ['leaveLastNMessages(3)', (llm) => llm.leaveLastNMessages(3), [...KEPT, 'user: chat', 'assistant: last']],
    ['dropLastNMessages(99)', (llm) => llm.dropLastNMessages(99), KEPT],
    ['leaveMessagesFromTimestamp', (llm) => llm.leaveMessagesFromTimestamp(8e15), KEPT],
    ['clearHistory', (llm) => llm.clearHistory(), []],
  ])('by %s', async (_name, edit, left) => {
    expect((await play(sequence('all', history, editing(edit), showPrompt), null, [])).output).toEqual(left);
  });

  it('does not take a message that was marked later for a new one', async () => {
    const later = node('later', async (_: unknown, { llm, sleep, now }) => {
      llm.appendPrompt(user('rule'), assistant('old'));
      await sleep('1h');
      llm.rewritePrompt((prompt) => prompt.map((message) => (message.role === 'user' ? kept(message) : message)));
      llm.appendPrompt(user('new'));
      llm.leaveMessagesFromTimestamp(now() - 60_000);
    });
    expect((await play(sequence('all', later, showPrompt), null, [])).output).toEqual(['user: rule', 'user: new']);
  });
});

it('a result stays kept when its message is rebuilt for a request', () => {
  const paired = pairCalls([calling('a', 'b'), answering('b'), kept(answering('a')), kept(answering('stray'))]);
  expect(lines(paired)).toEqual(['assistant: a() b()', 'tool: a, b', 'user: Result of stray: stray']);
  expect(paired.map((message) => message.kept)).toEqual([undefined, true, true]);
});

it('any edits of any history leave a valid prompt with each kept message once, in order', async () => {
  const turn = fc.record({ kind: fc.constantFrom('said', 'round'), marks: fc.tuple(fc.boolean(), fc.boolean()) });
  const edit = fc.record({ kind: fc.constantFrom('leave', 'drop', 'compress', 'erase'), count: fc.nat(6) });
  const property = fc.asyncProperty(fc.array(turn), fc.array(edit, { maxLength: 4 }), async (turns, edits) => {
    const messages = turns.flatMap(({ kind, marks }, at) => {
      const pair = kind === 'said' ? [user(`u${at}`), assistant(`a${at}`)] : [calling(`c${at}`), answering(`c${at}`)];
      return pair.map((message, index) => (marks[index] ? kept(message) : message));
    });
    const editAll = editing(async (llm) => {
      for (const { kind, count } of edits) {
        if (kind === 'leave') llm.leaveLastNMessages(count);
        else if (kind === 'drop') llm.dropLastNMessages(count);
        else await replaceHistoryWithTLDR(llm, { strategy: () => Promise.resolve(kind === 'erase' ? '' : 'gist') });
      }
    });
    const prompt = node('prompt', (_: unknown, { llm }) => llm.prompt);
    const run = await play(sequence('all', nodeAppendPrompt('past', messages), editAll, prompt), null, []);
    const left = run.output as Message[];
    expect(left.filter((message) => message.kept)).toEqual(messages.filter((message) => message.kept));
    expectValidTranscript([...left, user('next')]);
  });
  await holds(property);
});

it.each(DIALECTS)('%s is sent the same request with marks as without', async (model) => {
  const { ask, last } = await provider([{ text: 'ok' }]);
  const messages = [system('S'), user('task'), calling('a'), answering('a'), assistant('done'), user('more')];
  await ask(model, { messages, tools: [weather] });
  const plain = last().body;
  await ask(model, { messages: messages.map(kept), tools: [weather] });
  expect(last().body).toEqual(plain);
});
