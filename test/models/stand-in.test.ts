// The other tests pass only as far as the stand-in is as hard to please as the providers.
import { expect, it } from 'vitest';
import { standInKey } from '../support/stand-in.js';
import { provider } from './support.js';

const hi = { role: 'user', content: 'Hi' };
const calls = { role: 'assistant', content: '', tool_calls: [{ id: 'a', function: { name: 'f', arguments: '{}' } }] };
const result = { role: 'tool', tool_call_id: 'a', content: 'x' };
const parameters = { type: 'object', properties: { a: { type: 'string' } }, additionalProperties: false };
const tools = [{ type: 'function', function: { name: 'f', parameters } }];
const claude = { max_tokens: 9, tools: [{ name: 'f', input_schema: parameters }] };
const claudeSays = (...content: object[]) => ({ ...claude, messages: [hi, { role: 'assistant', content }, hi] });
const staleThinking = { type: 'thinking', thinking: '', signature: 'old' };

it.each<[string, object, string]>([
  ['openai/chat/completions', { messages: [hi, result] }, 'must answer a call'],
  ['azure/chat/completions', { messages: [hi, calls, hi] }, 'needs one result'],
  ['ollama/chat/completions', { messages: [hi, { role: 'system', content: 'x' }] }, 'at the beginning'],
  ['openai/chat/completions', { messages: [hi], max_tokens: 9 }, 'max_completion_tokens'],
  ['openai/chat/completions', { messages: [hi], tools, model: 'gpt-5.6' }, 'reasoning_effort'],
  ['openai/responses', { input: [hi], tools: [{ name: 'f', parameters }] }, 'must be required'],
  ['openai/responses', { input: [{ type: 'reasoning', encrypted_content: 'x' }, hi] }, 'following item'],
  ['openai/responses', { input: [hi, { type: 'reasoning', encrypted_content: 'sealed:gemini:m' }] }, 'another model'],
  ['deepseek/chat/completions', { messages: [hi], tools, tool_choice: 'required' }, 'tool_choice'],
  ['deepseek/chat/completions', { messages: [hi, calls, result], tools }, 'reasoning_content'],
  ['deepseek/chat/completions', { messages: [hi], response_format: { type: 'json_schema' } }, 'unavailable'],
  ['deepseek/chat/completions', { messages: [hi], response_format: { type: 'json_object' } }, 'the word json'],
  ['gemini/chat/completions', { messages: [hi, calls, result], tools }, 'thought_signature'],
  ['anthropic/v1/messages', { messages: [hi] }, 'max_tokens'],
  ['anthropic/v1/messages', { ...claude, messages: [{ role: 'user', content: ' ' }] }, 'non-whitespace'],
  ['anthropic/v1/messages', { ...claude, messages: [hi, { role: 'assistant', content: 'x' }] }, 'end with a user'],
  ['anthropic/v1/messages', claudeSays({ type: 'tool_use', id: 'a', name: 'f', input: {} }), 'needs one result'],
  [
    'anthropic/v1/messages',
    { ...claude, messages: [hi], model: 'claude-opus-5-5', tool_choice: { type: 'any' } },
    'tool_choice',
  ],
  [
    'anthropic/v1/messages',
    { ...claudeSays(staleThinking, { type: 'text', text: 'x' }), model: 'claude-fable-5-1' },
    'bound',
  ],
])('the stand-in at %s refuses what the provider refuses (%#)', async (path, body, complaint) => {
  const { url } = await provider();
  const response = await fetch(`${url}/${path}`, {
    method: 'POST',
    headers: { authorization: `Bearer ${standInKey(path.split('/')[0]!)}` },
    body: JSON.stringify({ model: 'gpt-5', ...body }),
  });
  expect([response.status, await response.text()]).toEqual([400, expect.stringContaining(complaint)]);
});
