import { user } from 'polder';
import { describe, expect, it } from 'vitest';
import type { Wire } from '../support/stand-in-request.js';
import { CHAT, CLAUDE, RESPONSES, json, provider, sse, weather } from './support.js';

const page = { url: 'https://example.com/rain', title: 'Rain' };
const providerOptions = {
  anthropic: { tools: [{ type: 'web_search_20250305', name: 'web_search' }] },
  openai: { tools: [{ type: 'web_search' }], include: ['web_search_call.action.sources'] },
};
const request = { tools: [weather], params: { providerOptions } };

describe("Anthropic's hosted tools", () => {
  const search = { type: 'server_tool_use', id: 'srv_1', name: 'web_search', input: { query: 'rain' } };
  const found = {
    type: 'web_search_tool_result',
    tool_use_id: 'srv_1',
    content: [{ ...page, encrypted_content: 'x' }],
  };
  const streamed = (reason: string, ...blocks: [start: object, ...deltas: object[]][]) => ({
    raw: sse(
      { type: 'message_start', message: { content: [], usage: { input_tokens: 10 } } },
      ...blocks.flatMap(([start, ...deltas], index) => [
        { type: 'content_block_start', index, content_block: start },
        ...deltas.map((delta) => ({ type: 'content_block_delta', index, delta })),
      ]),
      { type: 'message_delta', delta: { stop_reason: reason }, usage: { output_tokens: 5 } },
      { type: 'message_stop' },
    ),
  });
  const pause = streamed(
    'pause_turn',
    [{ type: 'text', text: 'Searching. ' }],
    [
      { ...search, input: {} },
      { type: 'input_json_delta', partial_json: '{"query":"rain"}' },
    ],
  );
  const cited = { type: 'citations_delta', citation: { ...page, cited_text: 'Wet.' } };
  const end = streamed('end_turn', [found], [{ type: 'text', text: '' }, cited, { type: 'text_delta', text: 'Rain.' }]);

  it("stand beside the agent's, and a paused turn is taken up to its end", async () => {
    const { ask, requests } = await provider([pause, end]);
    const reply = await ask(CLAUDE, request);
    expect(requests[0]!.tools.map(({ name }) => name)).toEqual(['weather', 'web_search']);
    expect(requests[1]!.body.messages[1].content).toEqual([{ type: 'text', text: 'Searching. ' }, search]);
    expect(reply).toMatchObject({
      text: 'Searching. Rain.',
      toolCalls: [],
      citations: [{ ...page, quote: 'Wet.' }],
      usage: { inputTokens: 20, outputTokens: 10 },
    });
    expect(reply.truncated).toBeUndefined();
  });

  it('get their blocks back, in a request that offers them', async () => {
    const { ask, last } = await provider([pause, end, 'Yes.']);
    const messages = [user('Hi'), await ask(CLAUDE, request), user('Sure?')];
    await ask(CLAUDE, { ...request, messages });
    expect(last().body.messages[1].content).toEqual([search, found, { type: 'text', text: 'Searching. Rain.' }]);
    await ask(CLAUDE, { messages });
    expect(last().body.messages[1].content).toHaveLength(1);
  });

  it('cannot pause a turn for ever', async () => {
    const { ask, requests } = await provider([pause]);
    const { truncated, providerState } = await ask(CLAUDE, request);
    expect([truncated, providerState, requests.length]).toEqual([true, undefined, 11]);
  });

  it.each([{ status: 529 }, { status: 400, message: 'temperature is not supported' }])(
    'are paid for once when %j follows a pause',
    async (error) => {
      const { failure } = await provider([pause, error]);
      const lost: unknown[] = [];
      await failure(
        CLAUDE,
        { params: { providerOptions, temperature: 1 } },
        { onLost: (usage) => usage && lost.push(usage) },
      );
      expect(lost).toEqual([{ inputTokens: 10, outputTokens: 5 }]);
    },
  );
});

describe("OpenAI's hosted tools", () => {
  const annotation = { type: 'url_citation', ...page };
  const text = { type: 'output_text', text: 'Rain.', annotations: [annotation, annotation] };
  const output = [
    { type: 'reasoning', id: 'rs_1', encrypted_content: 'x', summary: [] },
    { type: 'web_search_call', id: 'ws_1', status: 'completed', action: { type: 'search', query: 'rain' } },
    { type: 'message', id: 'msg_1', role: 'assistant', content: [text] },
  ];

  it("stand beside the agent's, give citations, and get their items back", async () => {
    const { ask, last } = await provider([json({ output }), 'Yes.']);
    const reply = await ask(RESPONSES, request);
    expect(last().body.tools.map(({ type }: Wire) => type)).toEqual(['function', 'web_search']);
    expect(last().body.include).toEqual(['reasoning.encrypted_content', 'web_search_call.action.sources']);
    expect(reply).toMatchObject({ text: 'Rain.', toolCalls: [], citations: [page] });
    await ask(RESPONSES, { ...request, messages: [user('Hi'), reply, user('Sure?')] });
    expect(last().body.input.slice(1, 3)).toEqual(output.slice(0, 2));
  });

  it('fail the call when they wait for an answer that Polder cannot give', async () => {
    const { failure } = await provider([json({ output: [{ type: 'mcp_approval_request', id: 'a' }] })]);
    const message = expect.stringContaining('mcp_approval_request');
    expect(await failure(RESPONSES, request)).toMatchObject({ retryable: false, message });
  });

  it('give citations on Chat Completions too', async () => {
    const message = { content: 'Rain.', annotations: [{ type: 'url_citation', url_citation: page }] };
    const { ask } = await provider([json({ choices: [{ message }] })]);
    expect((await ask(CHAT)).citations).toEqual([page]);
  });
});
