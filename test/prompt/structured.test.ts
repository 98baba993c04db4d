import fc from 'fast-check';
import { structuredOutputWithToolsStrategy } from 'polder';
import { expect, it } from 'vitest';
import { z } from 'zod';
import { parseJsonReply } from '../../src/prompt/structured.js';
import { play } from '../library/support.js';
import { holds, textOf } from '../support/properties.js';

it('reads any reply, and finds fenced JSON whatever its strings hold', () =>
  holds(
    fc.property(textOf(...'[]{}",:\\\n1', '```', '```json', 'null'), (text) => {
      const found = parseJsonReply(text);
      if (found) expect(JSON.stringify(found.value)).toBeTypeOf('string');
      expect(parseJsonReply(`Here:\n\`\`\`json\n${JSON.stringify([text])}\n\`\`\``)).toEqual({ value: [text] });
    }),
  ));

it.each([
  ['{"refund": false}\nSee policy [3].', { refund: false }],
  ['By [1, 2] and [see {below}]:\n- [ ] done\n{"refund": false}', { refund: false }],
  ['{"a": 1, "b": "}"}\nThat is:\n```json\n{ "b": "}", "a": 1 }\n```', { a: 1, b: '}' }],
  ['```sh\nls\n```\nThen:\n```json\n[{"id": 1}]\n``` as in [2]', [{ id: 1 }]],
  ['The primes are [2, 3].', [2, 3]],
  ['```json\n42\n```', 42],
])('finds the one value in %j', (text, value) => {
  expect(parseJsonReply(text)).toEqual({ value });
});

it.each([
  '```json\n{"refund": true}\n```\nNo, it was delivered. {"refund": false}',
  '{"refund": false} and not ```json\n{"refund": true}\n```',
  '{"refund": true} or rather {refund: false}',
  '{"refund": true} or rather {"refund": fal',
  '{"draft": {"refund": true}, oops}',
  'First ["a"], and in the end [].',
  '[1] or [2]',
  '```\ntrue\n``` no: ```\nfalse\n```',
  '{"id": 9007199254740993} or {"id": 9007199254740992}',
])('guesses no value from %j', (text) => {
  expect(parseJsonReply(text)).toBeUndefined();
});

it('has a reply with two values that differ repaired, and never sends two replies in a row', async () => {
  const loop = structuredOutputWithToolsStrategy(z.object({ refund: z.boolean() }));
  const torn = '```json\n{"refund": true}\n``` or {"refund": false}';
  const run = await play(loop, 'Refund?', [torn, 'No.', '{"refund": false}']);
  expect(run.output).toEqual({ refund: false });
  expect(run.prompts[2]?.slice(1)).toEqual([
    `assistant: ${torn}`,
    expect.stringContaining('user: The reply has 2 JSON values that differ'),
    'assistant: No.',
    expect.stringContaining('user: The reply is not JSON'),
  ]);
});
