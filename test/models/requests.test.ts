import { assistant, system, user, type AssistantMessage, type Message, type ModelId } from 'polder';
import { describe, expect, it } from 'vitest';
import { z } from 'zod';
import {
  CHAT,
  CLAUDE,
  DEEPSEEK,
  DIALECTS,
  GEMINI,
  NEWEST_CLAUDE,
  RESPONSES,
  answered,
  callsWeather,
  provider,
  spec,
  sse,
  weather,
} from './support.js';

const thinks = { ...callsWeather, text: 'Looking.', reasoning: 'PRIVATE thought' };
const STATE = /PRIVATE|sealed:/;
const clock = spec('clock', z.object({}));

describe('reasoning state', () => {
  const makers = DIALECTS.filter((model) => model !== CHAT && !model.startsWith('azure'));

  it.each(makers)('of %s goes back to it, and to no other', async (maker) => {
    const { ask, last } = await provider([thinks]);
    const messages = [
      user('Weather?'),
      ...answered(await ask(maker, { messages: [user('Weather?')], tools: [weather] })),
    ];
    for (const model of [...DIALECTS, `${maker}-mini` as ModelId]) {
      await ask(model, { messages, tools: [weather] });
      expect([model, STATE.test(JSON.stringify(last().body))]).toEqual([model, model === maker]);
    }
  });

  it.each(makers)('of %s survives compression, a rewrite and other tools', async (model) => {
    const { ask, last } = await provider([thinks]);
    const turn = answered(await ask(model, { messages: [system('Be brief.'), user('Weather?')], tools: [weather] }));
    for (const request of [
      { messages: [system('Be brief.'), assistant('A summary.'), ...turn], tools: [weather] },
      { messages: [system('Be thorough.'), user('Rain?'), ...turn], tools: [weather] },
      { messages: [user('Weather?'), ...turn], tools: [clock] },
      { messages: [user('Weather?'), ...turn], tools: [] },
    ]) {
      await ask(model, request);
      expect(JSON.stringify(last().body)).toMatch(STATE);
    }
    expect(last().number).toBe(5);
  });

  it('does not go to the same model at another endpoint', async () => {
    const [here, there] = [await provider([thinks]), await provider()];
    await there.ask(RESPONSES, { messages: [user('Hi'), ...answered(await here.ask(RESPONSES))] });
    expect(JSON.stringify(there.last().body)).not.toMatch(STATE);
  });

  it("joins the pieces of OpenRouter's details", async () => {
    const { ask, last } = await provider([thinks]);
    await ask('openrouter/a/b', { messages: [user('Hi'), ...answered(await ask('openrouter/a/b'))] });
    expect(last().body.messages[1].reasoning_details).toEqual([
      { type: 'reasoning.text', index: 0, text: 'PRIVATE thought', signature: 'sealed:openrouter:a/b' },
    ]);
  });

  it('is left out of Responses when a rewrite has removed the item that it leads to', async () => {
    const { ask, last } = await provider([{ ...callsWeather, reasoning: 'PRIVATE' }]);
    const rewritten = { ...(await ask(RESPONSES)), toolCalls: [], text: 'I looked.' };
    await ask(RESPONSES, { messages: [user('Hi'), rewritten, user('And?')] });
    expect(last().body.input).toHaveLength(3);
  });

  it('is dropped when the provider can no longer read it', async () => {
    const { ask, last } = await provider([thinks, { status: 400, code: 'invalid_encrypted_content' }, 'Rain.']);
    const messages = [user('Hi'), ...answered(await ask(RESPONSES))];
    expect((await ask(RESPONSES, { messages })).text).toBe('Rain.');
    expect(JSON.stringify(last().body.input)).not.toMatch(STATE);
  });
});

describe.each(DIALECTS)('%s', (model) => {
  const calling = (id: string, more = {}): AssistantMessage => ({
    ...assistant(' '),
    toolCalls: [{ id, name: 'weather', args: { city: 'Delft' }, ...more }],
  });

  it.each<[string, Message[]]>([
    ['only instructions', [system('Tell a joke.')]],
    ['late system messages', [system('One'), user('Hi'), system('Two'), user('Again')]],
    ['empty turns', [user(''), assistant(' \n'), user('Hi'), assistant(''), user(' ')]],
    ['a summary at its end', [system('One'), user('Hi'), assistant('A summary')]],
    [
      'foreign call ids',
      [user('Hi'), ...answered(calling('functions.weather:0')), ...answered(calling('x'.repeat(80)))],
    ],
    ['repeated call ids', [user('Hi'), ...answered(calling('a')), ...answered(calling('a')), ...answered(calling(''))]],
    [
      'calls that could not run',
      [user('Hi'), ...answered(calling('a', { name: 'no.such', args: null, malformedArgs: '{' }))],
    ],
  ])('accepts a prompt with %s', async (_name, messages) => {
    const { ask, requests } = await provider(['Fine.']);
    for (const tools of [[weather], [clock], []]) expect((await ask(model, { messages, tools })).text).toBe('Fine.');
    expect(requests).toHaveLength(3);
  });

  it.each([undefined, 'none', 'high'] as const)('can be made to call a tool with reasoning %s', async (reasoning) => {
    const { ask, requests } = await provider();
    const tools = [weather, clock];
    const calls = async (toolChoice: 'required' | 'none' | { name: string }) =>
      (await ask(model, { tools, params: { toolChoice, reasoning } })).toolCalls.map(({ name }) => name);
    expect([await calls({ name: 'clock' }), await calls('required'), await calls('none')]).toEqual([
      ['clock'],
      ['weather'],
      [],
    ]);
    expect(requests).toHaveLength(3);
  });
});

describe('a request body', () => {
  const params = { maxOutputTokens: 8000, reasoning: 'low' } as const;

  it.each<[ModelId, object]>([
    [CHAT, { max_completion_tokens: 8000, reasoning_effort: 'low' }],
    [RESPONSES, { max_output_tokens: 8000, reasoning: { effort: 'low' }, store: false }],
    [DEEPSEEK, { max_tokens: 8000, thinking: { type: 'enabled' } }],
    ['ollama/qwen3', { max_tokens: 8000 }],
    ['openrouter/a/b', { model: 'a/b', reasoning: { effort: 'low' } }],
    [CLAUDE, { max_tokens: 8000, thinking: { type: 'adaptive' }, output_config: { effort: 'low' } }],
    ['anthropic/claude-haiku-4-5-20251001', { thinking: { type: 'enabled', budget_tokens: 1024 } }],
  ])('for %s names the settings as that provider does', async (model, fields) => {
    const { ask, last } = await provider();
    await ask(model, { params });
    expect(last().body).toMatchObject(fields);
  });

  it('has the options of its own provider only', async () => {
    const { ask, last } = await provider();
    const providerOptions = { openai: { reasoning: { summary: 'auto' } }, deepseek: { seed: 1 } };
    await ask(RESPONSES, { params: { ...params, providerOptions } });
    expect(last().body.reasoning).toEqual({ effort: 'low', summary: 'auto' });
    expect(last().body).not.toHaveProperty('seed');
  });

  it('forces a tool natively where that works, and by instruction where it does not', async () => {
    const { ask, last } = await provider();
    const sent = async (model: ModelId, reasoning?: 'none') => {
      await ask(model, { tools: [weather], params: { toolChoice: 'required', reasoning } });
      return last().body.tool_choice;
    };
    expect([await sent(GEMINI), await sent(CLAUDE), await sent(DEEPSEEK, 'none')]).toEqual([
      'required',
      { type: 'any' },
      'required',
    ]);
    expect([await sent(DEEPSEEK), await sent(NEWEST_CLAUDE), await sent('ollama/qwen3')]).toEqual([
      undefined,
      undefined,
      undefined,
    ]);
  });

  it.each<[ModelId, object]>([
    ['openai/gpt-6-luna', { reasoning: { effort: 'none' } }],
    ['openai/gpt-6-astra', { reasoning: { effort: 'low' } }],
    ['openai-chat/gpt-6.1-sol', { reasoning_effort: 'low' }],
    [CLAUDE, { thinking: { type: 'disabled' } }],
    [NEWEST_CLAUDE, { thinking: { type: 'adaptive' }, output_config: { effort: 'low' } }],
    ['anthropic/claude-sonnet-5-5', { thinking: { type: 'between_tools' } }],
  ])('for %s has as little reasoning as it allows', async (model, fields) => {
    const { ask, requests } = await provider();
    await ask(model, { params: { reasoning: 'none' } });
    expect(requests).toMatchObject([{ body: fields }]);
  });

  it('asks for the text of reasoning where a model reasons', async () => {
    const { ask, requests } = await provider();
    for (const model of [RESPONSES, 'openai/gpt-4.1', NEWEST_CLAUDE, CLAUDE] as const) await ask(model);
    expect(requests.map(({ body }) => body.reasoning ?? body.thinking)).toEqual([
      { summary: 'auto' },
      undefined,
      { type: 'adaptive', display: 'summarized' },
      undefined,
    ]);
  });

  it.each<[ModelId, string]>([
    ['azure/gpt-6-luna', 'responses'],
    ['azure/prod-chat', 'responses'],
    ['openai-chat/gpt-6-sol', 'chat'],
    ['openai-chat/gpt-6-astra', 'responses'],
  ])('with tools for %s goes to %s', async (model, api) => {
    const { ask, requests } = await provider();
    await ask(model, { tools: [weather] });
    expect(requests).toMatchObject([{ api, refused: undefined }]);
  });

  it("for Azure does without the state that Chat Completions left in an open run's prompt", async () => {
    const reasoned = { raw: sse({ choices: [{ delta: { content: 'Hi', reasoning: 'Hm' }, finish_reason: 'stop' }] }) };
    const { ask, last } = await provider(({ api, number }) => {
      return number === 1 ? { status: 404 } : api === 'chat' ? reasoned : 'Again.';
    });
    const messages = [user('Hi'), await ask('azure/a'), user('And?')];
    expect([(await ask('azure/a', { messages })).text, last().api]).toEqual(['Again.', 'responses']);
  });

  it('has a PDF in the form that each server of Chat Completions takes, or says that it takes none', async () => {
    const { ask, failure, last, requests } = await provider();
    const attached = (file: { url: string }) => ({ messages: [user('Read', [{ type: 'file', ...file }])] });
    const [whole, linked] = [{ url: 'data:application/pdf;base64,JVBERg==' }, { url: 'https://example.com/a.pdf' }];
    await ask(GEMINI, attached(whole));
    expect(last().body.messages[0].content[1]).toEqual({ type: 'image_url', image_url: whole });
    await ask('openrouter/a/b', attached(linked));
    expect(last().body.messages[0].content[1].file.file_data).toBe(linked.url);
    expect((await failure(CHAT, attached(linked))).message).toContain('fetches no file from a URL. Upload it');
    expect((await failure('ollama/a', attached(whole))).message).toContain('takes no file');
    expect(requests).toHaveLength(2);
  });

  it('marks the cache for Claude through OpenRouter, and for no other model there', async () => {
    const { ask, last } = await provider();
    const request = { messages: [system('Rule. '.repeat(1000)), user('Hi')], tools: [weather] };
    await ask('openrouter/anthropic/claude-sonnet-4.6', request);
    const marked = { content: [{ type: 'text', cache_control: { type: 'ephemeral' } }] };
    expect(last().body.messages).toMatchObject([marked, marked]);
    await ask('openrouter/openai/gpt-5', request);
    expect(JSON.stringify(last().body)).not.toContain('cache_control');
  });

  it.each<[ModelId, string[]]>([
    [CHAT, ['text', 'image_url', 'file']],
    [RESPONSES, ['input_text', 'input_image', 'input_file']],
    [CLAUDE, ['image', 'document', 'text']],
  ])('for %s carries images and files', async (model, types) => {
    const { ask, last } = await provider();
    const message = user('Read these', [
      { type: 'image', url: 'https://example.com/a.png' },
      { type: 'file', data: 'JVBERg==', mediaType: 'application/pdf' },
      { type: 'file', name: 'a.csv', data: btoa('x,y'), mediaType: 'text/csv' },
    ]);
    await ask(model, { messages: [message] });
    const [{ content }] = last().body.messages ?? last().body.input;
    expect(content.map((part: { type: string }) => part.type)).toEqual(types);
    expect(JSON.stringify(content)).toMatch(/a\.png.*JVBERg==/);
    expect(last().prompt).toEqual([user('Read these\n\nFile a.csv:\nx,y')]);
  });

  it('marks for Anthropic only what is likely to be sent again', async () => {
    const { ask, last } = await provider();
    await ask(CLAUDE, { messages: [system('Be brief.'), user('Long. '.repeat(1000))] });
    expect(JSON.stringify(last().body)).not.toContain('cache_control');
    await ask(CLAUDE, { messages: [system('Rule. '.repeat(1000)), user('Hi')] });
    expect([last().body.system[0].cache_control, last().body.cache_control]).toEqual([
      { type: 'ephemeral' },
      undefined,
    ]);
    await ask(CLAUDE, { tools: [weather] });
    expect(last().body.cache_control).toEqual({ type: 'ephemeral' });
  });
});
