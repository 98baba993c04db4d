import { assistant, system, toolResults, user, type Message, type ModelId, type ModelParams } from 'polder';
import { describe, expect, it } from 'vitest';
import type { ShownResult } from '../../src/models/result-files.js';
import { sentFiles, type Wire } from '../support/stand-in-request.js';
import { CHAT, CLAUDE, RESPONSES, answered, callsWeather, provider, weather } from './support.js';

/** A provider that refuses the bodies that the test picks. */
const refusing = (refuses: (body: Wire) => unknown, message: string, status = 400) =>
  provider(({ body }) => (refuses(body) ? { status, message } : 'Fine.'));

const call = (id: string, model?: ModelId) => ({
  ...assistant(''),
  model,
  toolCalls: [{ id, ...callsWeather.toolCalls[0]! }],
});
const rolesOf = (body: Wire) => body.messages.map(({ role }: Wire) => role).join(' ');

describe('a refused feature', () => {
  it.each<[string, ModelId, ModelParams, (body: Wire) => unknown, object]>([
    ['This model does not support tool_choice', CHAT, { toolChoice: 'required' }, (b) => b.tool_choice, {}],
    [
      "Unsupported parameter: 'temperature' is not supported with this model",
      CHAT,
      { temperature: 0.7, topP: 0.5 },
      (b) => b.temperature,
      { top_p: 0.5 },
    ],
    [
      '`temperature` and `top_p` cannot both be specified for this model',
      CLAUDE,
      { temperature: 0, topP: 0.5 },
      (b) => b.top_p,
      { temperature: 0 },
    ],
    [
      "Unsupported value: 'none' is not supported for reasoning.effort. Supported values are: 'low', 'medium'",
      'azure/prod',
      { reasoning: 'none' },
      (b) => b.reasoning.effort === 'none',
      { reasoning: { effort: 'low' } },
    ],
    [
      '"thinking.type.disabled" is not supported for this model. Use "thinking.type.between_tools"',
      'anthropic/claude-next',
      { reasoning: 'none' },
      (b) => b.thinking.type === 'disabled',
      { thinking: { type: 'between_tools' } },
    ],
    ['"llama3" does not support thinking', 'ollama/llama3', { reasoning: 'high' }, (b) => b.reasoning_effort, {}],
    [
      'Your organization must be verified to generate reasoning summaries',
      RESPONSES,
      { reasoning: 'high' },
      (b) => b.reasoning.summary,
      { reasoning: { effort: 'high' } },
    ],
    ['Encrypted content is not supported with this model', 'azure/prod', {}, (b) => b.include, { store: false }],
    ['The model is not supported by the Responses API', 'azure/llama', {}, (b) => b.input, { messages: [{}] }],
    [
      'Function tools with reasoning_effort are not supported. Please use /v1/responses instead',
      'openai-chat/alias',
      {},
      (b) => b.reasoning_effort !== 'none',
      { reasoning_effort: 'none' },
    ],
  ])('is left out of that request alone, with a warning: %s', async (message, model, params, refuses, lesser) => {
    const { ask, requests, warnings } = await refusing(refuses, message);
    for (let asked = 0; asked < 2; asked++) expect((await ask(model, { tools: [weather], params })).text).toBe('Fine.');
    expect(requests).toHaveLength(4);
    expect(requests[1]!.body).toMatchObject(lesser);
    expect(requests[2]!.body).toEqual(requests[0]!.body);
    expect(warnings).toEqual([1, 2].map(() => expect.stringContaining(message)));
    expect(warnings[0]).toMatch(`${model}: A request was refused, and is made again`);
  });

  it('is reported when the refusal stays, and no warning holds the key', async () => {
    const { failure, requests, warnings } = await provider(({ headers }) => {
      return { status: 400, message: `tool_choice, schema, reasoning: not for ${headers.authorization}` };
    });
    const params = { toolChoice: 'required', reasoning: 'low' } as const;
    expect(await failure(CHAT, { tools: [weather], params })).toMatchObject({ retryable: false });
    expect([requests.length, warnings.length]).toEqual([3, 2]);
    expect(warnings.join()).not.toContain('sk-stand-in');
    expect(warnings[0]).toContain('The dialect {"toolChoice":"auto"} saves the first request');
  });
});

describe('roles', () => {
  const messages = [system('Rules'), user('One'), user('Two'), ...answered(call('a')), user('Three')];
  const unalternating = (body: Wire) => /(user|tool) user/.test(rolesOf(body));

  it.each([
    ['Conversation roles must alternate user/assistant/user/assistant/...', 400],
    ["Unexpected role 'user' after role 'tool'", 400],
    ['deepseek-reasoner does not support successive user or assistant messages', 400],
    ['Error: Jinja Exception: Conversation roles must alternate', 500],
  ])('alternate after "%s", and every word is kept', async (message, status) => {
    const { ask, last } = await refusing(unalternating, message, status);
    await ask(CHAT, { messages, tools: [weather] });
    expect(rolesOf(last().body)).toBe('system user assistant tool assistant user');
    expect([last().prompt[1], last().prompt.at(-1)]).toEqual([user('One\n\nTwo'), user('Three')]);
  });

  it.each<ModelId>(['ollama/gemma3', 'openai-chat/Mistral-Small', 'openrouter/mistralai/devstral'])(
    'alternate from the first request for %s',
    async (model) => {
      const { ask, requests } = await refusing(unalternating, 'No.');
      await ask(model, { messages, tools: [weather] });
      expect(requests).toHaveLength(1);
    },
  );

  it('never have the model speak twice in a row, as a second repair would', async () => {
    const { ask, last } = await provider();
    await ask(CHAT, { messages: [user('Hi'), assistant('One'), assistant('Two'), user('Again')] });
    expect(last().prompt).toEqual([user('Hi'), assistant('One\n\nTwo'), user('Again')]);
  });

  it('do without the system for a template that lacks it', async () => {
    const { ask, last } = await refusing((body) => /system/.test(rolesOf(body)), 'System role not supported');
    await ask('ollama/gemma2', { messages: [system('Rules'), user('Hi')] });
    expect(last().prompt).toEqual([user('Rules\n\nHi')]);
  });
});

describe('call ids', () => {
  const hasLongId = (body: Wire) =>
    body.messages
      .flatMap(({ tool_calls: calls = [] }: Wire) => calls)
      .some(({ id }: Wire) => !/^[a-z\d]{9}$/i.test(id));

  it.each<[string, ModelId, ModelId | undefined, number]>([
    ["another model's", CHAT, CLAUDE, 1],
    ["a graph's own, for Mistral", 'openai-chat/mistral-large', undefined, 1],
    ["a graph's own, after a refusal", CHAT, undefined, 2],
  ])('that are %s get nine characters', async (_name, model, maker, count) => {
    const { ask, requests } = await refusing(hasLongId, 'Tool call id was call_1 but must have a length of 9');
    const messages = [user('Hi'), ...answered(call('call_1', maker)), ...answered(call('call_1', maker))];
    expect((await ask(model, { messages, tools: [weather] })).text).toBe('Fine.');
    expect(requests).toHaveLength(count);
  });
});

describe("a tool's image", () => {
  const attachments = [{ type: 'image', mediaType: 'image/png', data: btoa('png') }] as const;
  const result: ShownResult = {
    callId: 'a',
    name: 'weather',
    result: { ok: true, value: 'A map' },
    shown: { text: 'It is attached.', attachments },
  };
  const messages: Message[] = [user('Hi'), call('a'), toolResults([result])];

  it('follows its result where a server takes only text there', async () => {
    const inResult = (body: Wire) => body.input.some(({ output }: Wire) => Array.isArray(output));
    const { ask, last } = await refusing(inResult, "Output of tool call should be 'Input text'");
    await ask(RESPONSES, { messages, tools: [weather] });
    expect([last().number, sentFiles(last()).length]).toEqual([2, 1]);
  });

  it("is left out for a model that takes none, which is told so. A user's fails the call", async () => {
    const hasImage = (body: Wire) => JSON.stringify(body).includes('image_url');
    const { ask, failure, last } = await refusing(hasImage, 'image input is not supported', 500);
    await ask(CHAT, { messages, tools: [weather] });
    expect(JSON.stringify(last().prompt)).toMatch(/A map.*cannot be shown to you/);
    expect(await failure(CHAT, { messages: [user('Look', attachments)] })).toMatchObject({ retryable: false });
  });
});
