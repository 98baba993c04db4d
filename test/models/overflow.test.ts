import { user } from 'polder';
import { expect, it, onTestFinished } from 'vitest';
import { createGateway } from '../../src/models/create-gateway.js';
import { providerError } from '../../src/models/provider-error.js';
import { startStandIn } from '../support/stand-in.js';
import { CHAT, provider, sse } from './support.js';

const codeOf = (message: string, status = 400) =>
  providerError({ error: { message, type: 'invalid_request_error' } }, { status }).code;

it.each([
  "This model's maximum context length is 8192 tokens. However, your messages resulted in 8545 tokens.",
  'Your input exceeds the context window of this model.',
  "Invalid 'messages[3].content': string too long. Expected a string with maximum length 10485760.",
  'Input tokens exceed the configured limit of 272000 tokens.',
  'prompt is too long: 213462 tokens > 200000 maximum',
  'input length and `max_tokens` exceed context limit: 198000 + 16000 > 200000',
  'The input token count (1196265) exceeds the maximum number of tokens allowed (1048575).',
  'Input is too long for requested model.',
  'The decoder prompt (length 9000) is longer than the maximum model length of 8192.',
  "You passed 9000 input tokens and requested 16 output tokens. However, the model's context length is only 8192 tokens.",
  "The input (9000 tokens) is longer than the model's context length (8192 tokens).",
  '`inputs` tokens + `max_new_tokens` must be <= 4096. Given: 5000 `inputs` tokens and 20 `max_new_tokens`',
  '`inputs` must have less than 4096 tokens. Given: 5000',
  "This model's maximum prompt length is 131072 but the request contains 537812 tokens.",
  'Please reduce the length of the messages or completion.',
  'the request exceeds the available context size, try increasing it',
  'The number of tokens to keep from the initial prompt is greater than the context length.',
  'Prompt contains 40000 tokens, too large for model with 32768 maximum context length',
  'too many tokens: total number of tokens in the prompt cannot exceed 4081',
  'prompt token count of 70000 exceeds the limit of 64000',
  'invalid params, context window exceeds limit',
  'Your request exceeded model token limit: 262144',
  'Range of input length should be [1, 30720]',
  'The conversation does not fit: context size 4096, not enough room.',
  'Input prompt (35247 tokens) is too long and exceeds limit of 1000',
  'max_tokens must be at least 1, got -523.',
  'Malformed input request: expected maxLength: 42000, actual: 50123, please reformat your input and try again.',
  'Malformed input request: #/inputText: expected maxLength: 42000, actual: 50123',
  'Token limit reached',
  'Tokens in request exceed the limit',
  'Input is longer than the model can handle',
  'This model supports at most 8192 tokens, but the prompt has 9000.',
  'Prompt length 9000 > max_seq_len 8192',
  'sequence length 9000 is above the maximum of 8192',
  '输入长度超过模型上限',
])('%s is an overflow', (message) => {
  expect(codeOf(message)).toBe('ContextLengthExceeded');
});

it('a request that is too large for a proxy, or for a whole minute of tokens, is an overflow', () => {
  expect(providerError('<h1>413 Content Too Large</h1>', { status: 413 }).code).toBe('ContextLengthExceeded');
  expect(codeOf('Request too large on tokens per minute (TPM): Limit 6000', 413)).toBe('ContextLengthExceeded');
  expect(codeOf('status code (no body)', 413)).toBe('ContextLengthExceeded');
  const openAi = 'Request too large for gpt-5 on tokens per min (TPM): Limit 30000, Requested 40000.';
  expect(codeOf(openAi, 429)).toBe('ContextLengthExceeded');
});

it.each<[string, number?]>([
  ['Rate limit reached for gpt-5 on tokens per min (TPM): Limit 30000, Used 25000, Requested 8000.'],
  ['The prompt has 100 tokens, and the minimum for a cache is 1024.'],
  ['The output token limit was reached: max_tokens is 16.'],
  ['Too many tokens, please wait before trying again.'],
  ['Your prompt is too long for this minute.', 429],
  ['This request would exceed the rate limit of 40,000 input tokens per minute.'],
  ['max_tokens is too large: 99999. This model supports at most 16384 completion tokens.'],
  ['max_tokens: 99999 > 64000, which is the maximum allowed number of output tokens'],
  ["Invalid 'messages[1].tool_calls[0].id': string too long. Expected a string with maximum length 40."],
  ['messages.0.content.1.image.source.base64: image exceeds 5 MB maximum'],
  ['Malformed input request: #/tools/0/name: expected maxLength: 64, actual: 70'],
  ['context deadline exceeded', 500],
  ['You exceeded your current quota.', 403],
])('%s is not', (message, status) => {
  expect(codeOf(message, status)).toBe('ModelFailed');
});

it('a finish reason may be an overflow', async () => {
  const raw = sse({ choices: [{ delta: {}, finish_reason: 'model_context_window_exceeded' }] }, '[DONE]');
  const { failure } = await provider([{ raw, headers: { 'content-type': 'text/event-stream' } }]);
  expect(await failure(CHAT)).toMatchObject({ code: 'ContextLengthExceeded', retryable: false });
});

it.each([
  ['a prompt of which the server counted a part', 'some text '.repeat(4000), 4096, 1],
  ['one that it counted whole', 'some text '.repeat(4000), 8000, 0],
  ['a table that is mostly padding', `| a${' '.repeat(100)}|\n`.repeat(1000), 4096, 0],
])('the warnings of a silent cut, for %s', async (_, text, inputTokens, count) => {
  const standIn = await startStandIn({ reply: () => ({ text: 'Hi.', usage: { inputTokens, outputTokens: 1 } }) });
  onTestFinished(() => standIn.close());
  const warnings: string[] = [];
  await createGateway({}, standIn.env, (warning) => warnings.push(warning)).complete(
    { model: 'ollama/local', messages: [user(text)], tools: [], params: {} },
    { attempt: 1, node: 'test', signal: new AbortController().signal, onDelta: () => undefined },
  );
  expect(warnings).toEqual(Array(count).fill(expect.stringMatching(/4096 tokens.*OLLAMA_CONTEXT_LENGTH/)));
});
