import { readUIMessageStream, type UIMessage, type UIMessageChunk } from 'ai';
import { describe, expect, it } from 'vitest';
import type { RunEvent } from '../../src/client/events/run-event.js';
import { PageReply } from '../../src/client/web/page-reply.js';
import type { ChunkSettings } from '../../src/client/web/ui-chunks.js';
import { chunksOf } from '../../src/client/web/ui-response.js';
import { storableId } from '../../src/format/ids.js';

const chat = { isUsers: () => true } as never;

const delta = (call: string, text: string, more = {}) => ({ type: 'textDelta', call, text, ...more });
const ended = (call: string, text: string, more = {}) => ({
  type: 'model',
  phase: 'ended',
  call,
  result: { ok: true, value: { text, ...more } },
});
const said = (call: string, text: string) => [
  { type: 'model', phase: 'started', call },
  delta(call, text),
  ended(call, text),
];
const recovery = { type: 'custom', name: 'polder.recovery', data: 'For engineers' };
const cutOff = (text: string) => [delta('a', text), ended('a', text, { truncated: true }), recovery];
const reply = (text: string) => ({ type: 'reply', text });
const output = (value: unknown) => ({ type: 'end', status: 'completed', output: value });
const started = (call: string) => ({ type: 'tool', phase: 'started', call, tool: 'pay', args: { amount: 1 } });
const returned = (call: string) => ({ type: 'tool', phase: 'ended', call, result: { ok: true, value: 'paid' } });
const approval = (call: string) => ({ id: `${call}@1`, kind: 'approval', call: { name: 'pay', args: { amount: 1 } } });

/** The message that the `ai` package makes of these events, on top of the one that it has. */
async function read(events: object[], settings: ChunkSettings = {}, { pending = [], message }: Page = {}) {
  const run = { events: () => events as RunEvent[], pending: async () => pending } as never;
  const all = chunksOf(run, settings, new AbortController().signal);
  const chunks = settings.chat ? new PageReply(structuredClone(message?.parts ?? []) as never).lacking(all) : all;
  const stream = ReadableStream.from(chunks) as ReadableStream<UIMessageChunk>;
  for await (message of readUIMessageStream({ stream, message, terminateOnError: true }));
  return message!;
}
type Page = { pending?: object[]; message?: UIMessage };

function lines({ parts }: UIMessage) {
  return parts.map((part) => {
    if (part.type !== 'text' && part.type !== 'reasoning') return 'state' in part ? part.state : part.type;
    return `${part.providerMetadata?.polder?.void ? 'void ' : ''}${part.type === 'text' ? '' : 'thinks '}${part.text}`;
  });
}

describe('text comes once', () => {
  const long = 'a'.repeat(30_000);
  it.each([
    ['a reply and an output that a model wrote', [...said('a', 'Hi'), reply('Hi'), output('Hi')], ['Hi']],
    ['two equal replies', [reply('Hi'), reply('Hi'), output('Hi')], ['Hi', 'Hi']],
    ['two equal replies, of which a model wrote one', [...said('a', 'Hi'), reply('Hi'), reply('Hi')], ['Hi', 'Hi']],
    ['two equal texts of models', [...said('a', 'Hi'), reply('Hi'), ...said('b', 'Hi'), reply('Hi')], ['Hi', 'Hi']],
    [
      'a reply that equals a text of the turn before',
      [...said('a', 'Hi'), { type: 'message' }, reply('Hi')],
      ['Hi', 'Hi'],
    ],
    [
      'an output that a model wrote before another spoke',
      [...said('a', 'A'), ...said('b', 'B'), output('A')],
      ['A', 'B'],
    ],
    ['a reply that was trimmed', [...said('a', ' Hi\n'), reply('Hi')], [' Hi\n']],
    [
      'an answer that was continued',
      [...cutOff('One tw'), ...said('b', 'two'), { type: 'node', node: 'r' }, reply('One two')],
      ['One two'],
    ],
    [
      'an answer that was continued, and is no reply',
      [...cutOff('One '), ...said('b', 'two'), output(1)],
      ['One two', 'data-polder-output'],
    ],
    [
      'a call that was written as text',
      [...said('a', '<call>'), recovery, ...said('b', 'Hi'), reply('Hi')],
      ['void <call>', 'Hi'],
    ],
    ['a reply that was cut', [...said('a', long), reply(`${long.slice(0, 25_000)}…`)], [long]],
    ['a reply with a footer', [...said('a', 'Hi'), reply('Hi\n\nThe desk')], ['Hi', '\n\nThe desk']],
    ['a reply that only begins alike', [...said('a', 'No'), reply('Nothing')], ['No', 'Nothing']],
    ['a retry in the same words', [delta('a', 'On'), { type: 'restart', call: 'a' }, ...said('a', 'One')], ['One']],
    [
      'a retry in other words',
      [delta('a', 'No'), { type: 'restart', call: 'a' }, ...said('a', 'Yes')],
      ['void No', 'Yes'],
    ],
    ['a reset', [...said('a', 'A'), reply('B'), { type: 'resumed' }, ...said('a', 'A'), reply('B')], ['A', 'B']],
  ])('for %s', async (_, events, expected) => expect(lines(await read(events))).toEqual(expected));
});

it('sends nothing void without live text', async () => {
  const events = [
    delta('a', 'No'),
    { type: 'restart' },
    ...said('a', '<call>'),
    recovery,
    ...said('b', 'Hi'),
    output('Hi'),
  ];
  expect(lines(await read(events, { liveText: false }))).toEqual(['Hi']);
});

it("has steps and reasoning in a chat, and neither in release 1's response", async () => {
  const events = [
    delta('a', '', { reasoning: 'H' }),
    delta('a', 'Wait'),
    ended('a', 'Wait', { reasoning: 'Hm' }),
    started('t'),
    returned('t'),
    ...said('judge', 'Fine').map((event) => ({ ...event, audience: 'server' })),
    recovery,
    ...said('b', 'Done'),
  ];
  const inChat = ['step-start', 'thinks Hm', 'Wait', 'output-available', 'step-start', 'Done'];
  expect(lines(await read(events, { chat, showReasoning: true }))).toEqual(inChat);
  expect(lines(await read(events))).toEqual(['Wait', 'output-available', 'Done']);
});

describe('an approval', () => {
  const asked = (call: string) => ({ type: 'request', request: approval(call) });
  const answered = (call: string, outcome: string) => ({ type: 'answered', requestId: `${call}@1`, outcome });

  it.each(['pay#1:1', `child//${'node#1/'.repeat(100)}pay#1:1`])('adds only what the page lacks (%#)', async (call) => {
    const activity = call.replace(/(?<=^child\/\/).*/, storableId);
    const first = [
      ...said('a', 'Wait'),
      { type: 'custom', name: 'x', data: 1 },
      started('t'),
      asked(call),
      returned('t'),
    ];
    const message = await read([...first, ...said('never', 'read')], { chat }, { pending: [approval(call)] });
    const before = ['step-start', 'Wait', 'data-x', 'output-available'];
    expect(lines(message)).toEqual([...before, 'approval-requested']);

    const rest = [
      answered(call, 'approved'),
      started(`${activity}~1`),
      returned(`${activity}~1`),
      ...said('b', 'Wait'),
    ];
    const whole = [...before, 'output-available', 'step-start', 'Wait'];
    expect(lines(await read([...first, ...rest], { chat }, { message }))).toEqual(whole);
    expect(lines(await read([...first, ...rest], { chat }))).toEqual(whole);
  });

  it.each([
    ['denied', 'output-denied'],
    ['timedOut', 'output-error'],
    ['withdrawn', 'output-error'],
    ['approved', 'output-error'],
  ])('that is %s, and whose call never runs, has an ending', async (outcome, state) => {
    const events = [asked('c'), answered('c', outcome), output('')];
    expect(lines(await read(events, { chat }))).toEqual(['step-start', state]);
  });
});
