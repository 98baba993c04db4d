import { assistant, user } from 'polder';
import { expect, it } from 'vitest';
import { modelSpan, replyFacts } from '../../src/telemetry/gen-ai.js';
import type { ModelHookEvent } from '../../src/telemetry/hooks.js';
import { CHAT, CLAUDE, RESPONSES, json, provider } from '../models/support.js';

it.each([
  [CHAT, { choices: [{ message: { content: 'Hi' } }] }],
  [RESPONSES, { output: [] }],
  [CLAUDE, { content: [] }],
])(
  'names the response of %s and its model as the provider does, and keeps both out of the reply',
  async (model, body) => {
    const { ask } = await provider([json({ id: 'resp_1', model: 'full-name', ...body })]);
    let response;
    const reply = await ask(model, {}, { onResponse: (named) => (response = named) });
    const attributes = { 'gen_ai.response.id': 'resp_1', 'gen_ai.response.model': 'full-name' };
    expect(replyFacts(reply, response).attributes).toMatchObject(attributes);
    expect(JSON.stringify(reply)).not.toMatch(/resp_1|full-name/);
  },
);

it("has the conventions' names for a cache write and a document", () => {
  const usage = { inputTokens: 9, outputTokens: 1, cacheWriteTokens: 7 };
  const { attributes } = replyFacts({ ...assistant(''), usage }, undefined);
  expect(attributes).toMatchObject({ 'gen_ai.usage.cache_write.input_tokens': 7 });
  const messages = [user('Read', [{ type: 'file', mediaType: 'application/pdf', data: '' }])];
  const span = modelSpan({ request: { model: CHAT, messages, tools: [], params: {} } } as unknown as ModelHookEvent);
  expect(span.content!()['gen_ai.input.messages']).toContain('"modality":"document"');
});
