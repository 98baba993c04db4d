// The ready loops and conversations before a model with a small context.
import {
  agentNode,
  AgentError,
  assistant,
  chatAgentStrategy,
  conversationStrategy,
  HistoryCompressionStrategy,
  kept,
  node,
  nodeAppendPrompt,
  nodeLLMCompressHistory,
  nodeLLMRequest,
  reActStrategy,
  singleRunStrategy,
  subgraphWithTask,
  tool,
  toText,
  user,
  type ConversationOptions,
  type Node,
} from 'polder';
import { scriptedModel, type ScriptedReply, type ScriptedRequest } from 'polder/testing';
import { describe, expect, it } from 'vitest';
import { z } from 'zod';
import { shortened } from '../../src/library/recovery/shortening.js';
import { runNode, sequence } from '../support/graphs.js';
import { call, calls, finish, lines, play, showPrompt } from './support.js';

const CONTEXT = 10_000;
const filler = (characters: number) => 'word '.repeat(characters / 5);

const read = tool({
  name: 'read',
  description: 'Reads.',
  input: z.object({ fact: z.int(), size: z.int() }),
  effect: 'read',
  execute: ({ fact, size }) => `fact${fact} ${filler(size)}end`,
});

const factsIn = (text: string) => [...new Set(text.match(/fact\d+/g))].sort();

/** Refuses what does not fit. Its summaries are the facts that it was shown. */
function small(answer: (request: ScriptedRequest, facts: string[]) => ScriptedReply) {
  return (request: ScriptedRequest) => {
    const seen = lines(request.prompt).join('\n');
    const hasFile = request.prompt.some((message) => message.role === 'user' && message.attachments);
    if (seen.length > CONTEXT || hasFile) throw new AgentError('ContextLengthExceeded', 'Too long.');
    return seen.includes('user: Summarize') ? `Known: ${factsIn(seen).join(' ')}` : answer(request, factsIn(seen));
  };
}

describe.each<[string, Node<string, unknown>, (text: string) => ScriptedReply]>([
  ['singleRunStrategy', singleRunStrategy(), String],
  ['chatAgentStrategy', chatAgentStrategy(), String],
  ['reActStrategy', reActStrategy(), String],
  ['subgraphWithTask', subgraphWithTask('task', { task: (text: string) => text }), (text) => calls(finish(text))],
  ['agentNode', agentNode('agent', { prompt: '#{input}', tools: [read] }), String],
])('%s', (_name, loop, ending) => {
  function reading(...sizes: number[]) {
    const script = small(({ tools }, facts) => {
      if (tools.length === 0) return 'hm';
      const size = sizes[facts.length];
      return size ? calls(call('read', { fact: facts.length, size })) : ending(facts.join());
    });
    return play(loop, 'go', script, { tools: [read] });
  }

  it('shortens a result that is too large, and says so in it', async () => {
    const run = await reading(50_000);
    expect(run.output).toBe('fact0');
    expect(run.prompts.at(-1)).toContainEqual(expect.stringMatching(/^tool: fact0 .*Shortened to fit.*end$/s));
  });

  it('compresses a history that has grown too long, and shortens nothing', async () => {
    const run = await reading(3000, 3000, 3000, 3000, 3000);
    expect(run.output).toBe('fact0,fact1,fact2,fact3,fact4');
    expect(run.prompts.flat().join()).not.toContain('Shortened');
  });
});

it('never shortens the request or a kept message, and fails instead', async () => {
  const script = small(() => 'done');
  const run = await play(singleRunStrategy(), filler(20_000), script);
  expect([run.error, run.requests.length]).toEqual([expect.objectContaining({ code: 'ContextLengthExceeded' }), 1]);
  const rules = nodeAppendPrompt<string>('rules', [kept(user(filler(20_000))), assistant('Noted.')]);
  const ruled = await play(sequence('all', rules, singleRunStrategy()), 'go', script);
  expect(ruled.error).toMatchObject({ code: 'ContextLengthExceeded' });
  expect(ruled.prompts.flat().join()).not.toContain('Shortened');
});

it('counts all that is missing from a text that is shortened twice', () => {
  const text = toText(lines([shortened(shortened(user('x'.repeat(9000)), 3000), 1000)]));
  expect(Number(/(\d+) characters/.exec(text)?.[1]) + text.match(/x{2,}/g)!.join('').length).toBe(9000);
});

describe('compression', () => {
  const facts = Array.from({ length: 30 }, (_, at) => `fact${1000 + at}`);
  const history = facts.flatMap((fact) => [user('More.'), assistant(`${fact} ${filler(2000)}`)]);
  const compress = (strategy: HistoryCompressionStrategy, script = small(() => '')) => {
    const steps = [nodeAppendPrompt('fill', history), nodeLLMCompressHistory('compress', { strategy }), showPrompt];
    return play(sequence('all', ...steps), null, script);
  };

  it.each([
    ['a summary', HistoryCompressionStrategy.WholeHistory],
    ['a search for facts', HistoryCompressionStrategy.FactRetrieval([{ keyword: 'fact', description: 'any' }])],
  ])('reads a history in pieces that is too long for %s, and misses nothing', async (_, strategy) => {
    expect((await compress(strategy)).output).toEqual(['user: More.', `assistant: Known: ${facts.join(' ')}`]);
  });

  it('gives up on a model that refuses every piece, or cuts every summary off', async () => {
    const refused = await compress(HistoryCompressionStrategy.WholeHistory, () => {
      throw new AgentError('ContextLengthExceeded', 'Too long.');
    });
    expect([refused.error?.code, refused.requests.length]).toEqual(['ContextLengthExceeded', 8]);
    const cut = await compress(HistoryCompressionStrategy.WholeHistory, () => ({ text: 'half', truncated: true }));
    expect([cut.error?.code, cut.requests.length]).toEqual(['ModelFailed', 4]);
  });
});

describe('a conversation', () => {
  /** A letter for each turn: A for an answer and S for an apology. */
  async function talk(
    messages: string[],
    options: ConversationOptions = {},
    start = nodeAppendPrompt<string>('start', []),
  ) {
    const model = scriptedModel(small(() => 'A'));
    const talking = conversationStrategy({ ...options, failureReply: 'S' });
    const { replies } = await runNode(sequence('all', start, talking), '', { model, messages });
    return { letters: replies.join(''), last: lines(model.requests.at(-1)!.prompt).join('\n'), model };
  }
  const turns = (count: number) => Array.from({ length: count }, (_, at) => `fact${at} ${filler(2000)}`);

  it('answers every turn, and remembers them all', async () => {
    const { letters, last } = await talk(turns(12));
    expect([letters, factsIn(last).length]).toEqual(['A'.repeat(12), 12]);
  });

  it.each([
    ['a first message that can never fit', [filler(50_000), 'Hi', 'Hi'], 'SAA'],
    ['a later one', ['Hi', filler(50_000), 'Hi'], 'ASA'],
    ['a first message that leaves no room', [filler(9000), filler(3000), filler(3000)], 'AAA'],
  ])('goes on after %s', async (_, messages, letters) => {
    expect((await talk(messages)).letters).toBe(letters);
  });

  it('goes on after a file that does not fit', async () => {
    const file = user('Read it.', [{ type: 'file', url: 'https://example.com/long.pdf' }]);
    const { letters, last } = await talk(['Hi'], {}, nodeAppendPrompt('start', [file, assistant('No.')]));
    expect([letters, last]).toEqual(['A', expect.stringContaining('attachments are left out')]);
  });

  it('makes room after a turn of your own has failed for lack of it', async () => {
    const turn = sequence(
      'own',
      nodeLLMRequest('ask'),
      node('text', ({ text }: { text: string }) => text),
    );
    expect((await talk(turns(7), { turn })).letters).toBe('AAAASAA');
    expect((await talk([filler(50_000), 'Hi'], { turn })).letters).toBe('SA');
  });

  it('summarises with its own settings, and not at all if compression is off', async () => {
    const { model } = await talk(turns(5), {
      compression: { isHistoryTooBig: () => false, retrievalModel: 'demo/cheap' },
    });
    expect(model.requests.map((request) => request.model)).toContain('demo/cheap');
    expect((await talk(turns(6), { compression: false })).letters).toBe('AAAASS');
  });
});
