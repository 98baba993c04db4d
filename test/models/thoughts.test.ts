import fc from 'fast-check';
import { responseFormat, singleRunStrategy, system, user, type ModelId } from 'polder';
import { describe, expect, it } from 'vitest';
import { z } from 'zod';
import type { ModelAttempt } from '../../src/models/gateway.js';
import { splitThoughts, tagsFor, ThoughtSplitter } from '../../src/models/thought-splitter.js';
import { play } from '../library/support.js';
import { holds, textOf } from '../support/properties.js';
import { PROTOCOLS, provider } from './support.js';

type Frame = Parameters<ModelAttempt['onDelta']>[0];

const OLLAMA: ModelId = 'ollama/local';
const tags = tagsFor([]);
const textIn = (frames: Frame[]) => frames.map((frame) => (frame.type === 'textDelta' ? frame.text : '')).join('');
const sinceRestart = (frames: Frame[]) => frames.slice(frames.findLastIndex(({ type }) => type === 'restart') + 1);

function streamed(pieces: string[]) {
  const frames: Frame[] = [];
  const splitter = new ThoughtSplitter(tags, (frame) => frames.push(frame));
  for (const piece of pieces) splitter.push(piece);
  const { answer, reasoning } = splitter.end();
  return { answer, reasoning, frames };
}

it.each([
  ['\n<think>\nHm.\n</think>\n\nYes.', 'Yes.', 'Hm.'],
  ['<think>\n\n</think>\n\nYes.', 'Yes.', ''],
  ['<THINK>Hm.</THINK>Yes.', 'Yes.', 'Hm.'],
  ['<think>Hm, {"refund": true}', '', 'Hm, {"refund": true}'],
  ['<think>A "<think>" and ```</think>Yes.', 'Yes.', 'A "<think>" and ```'],
  ['<think>One.</think>Well. <think>Two.</think> Yes.', 'Well. Yes.', 'One.\n\nTwo.'],
  ['Well.\n<thinking>Hm.</thinking>\nYes.', 'Well.\nYes.', 'Hm.'],
  ['<reasoning>Hm.</reasoning>Yes.', 'Yes.', 'Hm.'],
  ['<think>I end with `</think>`. Hm.</think>Yes.', 'Yes.', 'I end with `</think>`. Hm.'],
  ['<think>Say "yes"</think>"Yes."', '"Yes."', 'Say "yes"'],
  ['<mm:think>Hm.</mm:think>Yes.', 'Yes.', 'Hm.'],
  ['[THINK]Hm.[/THINK]Yes.', 'Yes.', 'Hm.'],
  ['◁think▷Hm.◁/think▷Yes.', 'Yes.', 'Hm.'],
  ['<|channel|>analysis<|message|>Hm.<|end|><|start|>assistant<|channel|>final<|message|>Yes.', 'Yes.', 'Hm.'],
])('never shows the thoughts of %j, a character at a time', (text, answer, reasoning) => {
  const got = streamed([...text]);
  expect([got.answer, got.reasoning, textIn(got.frames)]).toEqual([answer, reasoning, answer]);
});

it.each(['Hm.</think>Yes.', 'He said "hm </think>\nYes.', '```json\n{"refund": true}\n```</think> Yes.'])(
  'takes back what came before the lone closing tag of %j',
  (text) => {
    const { answer, frames } = streamed([...text]);
    expect([answer, textIn(sinceRestart(frames))]).toEqual(['Yes.', 'Yes.']);
  },
);

it.each([
  'Qwen wraps thoughts in <think> and </think>\nand then answers.',
  'Strip `<think>` and `</think>`.',
  'It ends with </think> as a rule.',
  '```\n<think>Hm.</think>\n```',
  '{"sample": "a.\\"<think>b.</think>", "end": "</think>"}',
  '<result>\n  <reasoning>Late.</reasoning>\n</result>',
  '[think](https://example.com) is a link.',
  '  1 < 2, and <thin',
])('leaves %j as it is', (text) => {
  expect(streamed([...text])).toMatchObject({ answer: text, reasoning: '' });
});

it('splits alike however the text is cut, and its live text adds up to the answer', () =>
  holds(
    fc.property(fc.array(textOf('<think>', '</think>', '<', '/', 'think', '>', '```', ...'a "`.\n')), (pieces) => {
      const { answer, reasoning } = splitThoughts(pieces.join(''), tags);
      const got = streamed(pieces);
      expect([got.answer, got.reasoning, textIn(sinceRestart(got.frames))]).toEqual([answer, reasoning, answer]);
    }),
  ));

describe("a provider's reply", () => {
  it.each([...PROTOCOLS, OLLAMA])('from %s has its thoughts as reasoning, and no draft as its JSON', async (model) => {
    const thought = 'First: ```json {"refund": true} ``` No.';
    const { ask, deltas } = await provider([`<think>${thought}</think> {"refund":false}`]);
    const params = { responseFormat: responseFormat(z.object({ refund: z.boolean() })) };
    expect(await ask(model, { params })).toMatchObject({ text: '{"refund":false}', reasoning: thought });
    expect(textIn(deltas)).toBe('{"refund":false}');
  });

  it('is held back once its model is known to begin inside a thought, until that model stops doing so', async () => {
    const unopened = 'Let me see. </think> Yes.';
    const { ask, deltas } = await provider([unopened, unopened, { text: 'Let me', truncated: true }, 'No. Never.']);
    const shown = async () => [
      (await ask(OLLAMA)).text,
      deltas.splice(0).filter(({ type }) => type === 'textDelta').length,
    ];
    expect([await shown(), await shown(), await shown(), await shown(), await shown()]).toEqual([
      ['Yes.', 4],
      ['Yes.', 1],
      ['', 0],
      ['No. Never.', 1],
      ['No. Never.', 2],
    ]);
  });

  it.each<[ModelId, 'unopened' | undefined]>([
    ['ollama/deepseek-r1:8b', undefined],
    [OLLAMA, 'unopened'],
  ])('from %s with the dialect %s is held back from the first', async (model, thoughtsInText) => {
    const providers = { ollama: { dialect: { thoughtsInText } } };
    const { ask, deltas } = await provider(['Let me see. </think> Yes.'], { providers });
    expect([(await ask(model)).reasoning, textIn(deltas)]).toEqual(['Let me see.', 'Yes.']);
  });

  it('keeps a tag that the prompt asks for, and any tag if the dialect says so', async () => {
    const messages = [system('Explain in <reasoning> tags.'), user('Why?')];
    const asked = await provider(['<think>Hm.</think><reasoning>So.</reasoning>']);
    expect((await asked.ask(OLLAMA, { messages })).text).toBe('<reasoning>So.</reasoning>');
    const plain = await provider(['<think>Hm.'], { providers: { ollama: { dialect: { thoughtsInText: 'none' } } } });
    expect((await plain.ask(OLLAMA)).text).toBe('<think>Hm.');
  });
});

it("a script's thoughts are no answer either", async () => {
  expect((await play(singleRunStrategy(), 'Where?', ['<think>Hm', '<think>So.</think>Sent.'])).output).toBe('Sent.');
});
