// A reply as each provider streams it.
import { createHash, randomUUID } from 'node:crypto';
import type { ScriptedReply } from '../../src/models/scripted-reply.js';
import type { StandInRequest, Wire } from './stand-in-request.js';

export interface StandInReply extends Exclude<ScriptedReply, string> {
  refusal?: string;
  /** Half way, the stream ends cleanly, loses its connection, or goes silent. */
  fault?: 'cut' | 'reset' | 'stall';
  /** The pause after each event. A word is an event. */
  chunkDelayMs?: number;
}

const words = (text = '') => text.match(/\S+\s*|\s+/g) ?? [];
const halves = (text: string) => [text.slice(0, text.length >> 1), text.slice(text.length >> 1)];
const data = (value: object) => `data: ${JSON.stringify(value)}\n\n`;
const event = (type: string, fields: object = {}) => `event: ${type}\n${data({ type, ...fields })}`;
const newId = (kind: string) => `${kind}_${randomUUID().slice(0, 13)}`;

/** Opaque state, from which the rules can tell who made it. */
export const seal = ({ dialect, model }: StandInRequest) => `sealed:${dialect}:${model}`;

/** The signature of a thinking block that follows these turns. */
export function thinkingSignature(request: StandInRequest, turns: Wire[]) {
  const prefix = JSON.stringify([request.prompt.find(({ role }) => role === 'system'), request.tools, turns]);
  return `${seal(request)}:${createHash('sha1').update(prefix).digest('hex')}`;
}

/** A strict schema has the model write null for what it leaves out. */
function heldTo(schema: Wire, value: Wire): Wire {
  const shape = schema?.anyOf?.find((option: Wire) => option.properties || option.items) ?? schema;
  if (Array.isArray(value)) return value.map((item) => heldTo(shape?.items, item));
  if (typeof value !== 'object' || value === null || !shape?.properties || schema.anyOf?.length > 2) return value;
  const fields = Object.keys(shape.properties).map((name) => [
    name,
    heldTo(shape.properties[name], value[name] ?? null),
  ]);
  return { ...value, ...Object.fromEntries(fields) };
}

function filledIn(request: StandInRequest, reply: StandInReply) {
  const calls = (reply.toolCalls ?? []).map(({ name, args, malformedArgs }) => {
    const tool = request.body.tools
      ?.map((entry: Wire) => entry.function ?? entry)
      .find((entry: Wire) => entry.name === name);
    return { name, json: malformedArgs ?? JSON.stringify(tool?.strict ? heldTo(tool.parameters, args) : args) };
  });
  const tokens = (value: unknown) => Math.ceil(JSON.stringify(value).length / 4);
  const usage = reply.usage ?? { inputTokens: tokens(request.prompt), outputTokens: tokens([reply.text, calls]) };
  const {
    inputTokens: input,
    outputTokens: output,
    cachedInputTokens: cached = 0,
    reasoningTokens: thought = 0,
  } = usage;
  return { calls, input, output, cached, thought, written: usage.cacheWriteTokens ?? 0 };
}

function chatEvents(request: StandInRequest, reply: StandInReply) {
  const { dialect, body } = request;
  const { calls, input, output, cached, thought } = filledIn(request, reply);
  const isGemini = dialect === 'gemini';
  const thinks = dialect === 'deepseek' && body.thinking?.type !== 'disabled';
  const reasoning = reply.reasoning ?? (thinks ? 'Let me think.' : '');
  const chunk = (delta: object, finish: string | null = null) =>
    data({ object: 'chat.completion.chunk', choices: [{ index: 0, delta, finish_reason: finish }] });
  const reasoningChunk = (text: string) => {
    if (dialect === 'deepseek') return chunk({ reasoning_content: text });
    const details = dialect === 'openrouter' ? [{ type: 'reasoning.text', index: 0, text }] : undefined;
    return ['openrouter', 'ollama'].includes(dialect) ? [chunk({ reasoning: text, reasoning_details: details })] : [];
  };
  const callChunks = calls.flatMap(({ name, json }, index) => {
    const signed = index === 0 && { extra_content: { google: { thought_signature: seal(request) } } };
    if (isGemini) return chunk({ tool_calls: [{ id: '', function: { name, arguments: json || '{}' }, ...signed }] });
    return [
      chunk({ tool_calls: [{ index, id: newId('call'), type: 'function', function: { name, arguments: '' } }] }),
      ...halves(json).map((part) => chunk({ tool_calls: [{ index, function: { arguments: part } }] })),
    ];
  });
  const usage = {
    prompt_tokens: input,
    completion_tokens: isGemini ? output - thought : output,
    total_tokens: input + output,
    prompt_tokens_details: { cached_tokens: cached },
    ...(!isGemini && { completion_tokens_details: { reasoning_tokens: thought } }),
  };
  const signature = { type: 'reasoning.text', index: 0, signature: seal(request) };
  return [
    dialect === 'azure' ? data({ choices: [], prompt_filter_results: [] }) : ': keep-alive\n\n',
    chunk({ role: 'assistant', content: '' }),
    ...words(reasoning).flatMap(reasoningChunk),
    ...(reasoning && dialect === 'openrouter' ? [chunk({ reasoning_details: [signature] })] : []),
    ...words(reply.text).map((content) => chunk({ content })),
    ...words(reply.refusal).map((refusal) => chunk({ refusal })),
    ...callChunks,
    chunk({}, reply.truncated ? 'length' : calls.length > 0 && !isGemini ? 'tool_calls' : 'stop'),
    body.stream_options?.include_usage ? data({ choices: [], usage }) : '',
    'data: [DONE]\n\n',
  ];
}

function responsesEvents(request: StandInRequest, reply: StandInReply) {
  const { calls, input, output, cached, thought } = filledIn(request, reply);
  const { text, refusal, reasoning, truncated } = reply;
  const encrypted = request.body.include?.includes('reasoning.encrypted_content') ? seal(request) : undefined;
  const content = [refusal ? { type: 'refusal', refusal } : { type: 'output_text', text, annotations: [] }];
  const summary = [{ type: 'summary_text', text: reasoning }];
  const items: Wire[] = [
    ...(reasoning ? [{ type: 'reasoning', id: newId('rs'), encrypted_content: encrypted, summary }] : []),
    ...(text || refusal ? [{ type: 'message', id: newId('msg'), role: 'assistant', content }] : []),
    ...calls.map(({ name, json }) => ({
      type: 'function_call',
      id: newId('fc'),
      call_id: newId('call'),
      name,
      arguments: json,
    })),
  ];
  const status = truncated ? 'incomplete' : 'completed';
  const usage = {
    input_tokens: input,
    output_tokens: output,
    input_tokens_details: { cached_tokens: cached },
    output_tokens_details: { reasoning_tokens: thought },
  };
  const deltas = (type: string, whole?: string) =>
    words(whole).map((delta) => event(`response.${type}.delta`, { delta }));
  return [
    event('response.created', { response: { status: 'in_progress', output: [] } }),
    event('response.in_progress', { response: { status: 'in_progress', output: [] } }),
    ...items.flatMap((item) => [
      event('response.output_item.added', { item: { type: item.type, id: item.id } }),
      ...(item.type === 'message' ? deltas('output_text', text) : []),
      ...(item.type === 'reasoning' ? deltas('reasoning_summary_text', reasoning) : []),
      event('response.output_item.done', { item }),
    ]),
    event(`response.${status}`, {
      response: {
        status,
        output: items,
        usage,
        incomplete_details: truncated ? { reason: 'max_output_tokens' } : null,
      },
    }),
  ];
}

function messagesEvents(request: StandInRequest, reply: StandInReply) {
  const { calls, input, output, cached, written, thought } = filledIn(request, reply);
  const { text, refusal, reasoning, truncated } = reply;
  const blocks: [start: object, deltas: object[]][] = [];
  if (reasoning) {
    const signed = { type: 'signature_delta', signature: thinkingSignature(request, request.body.messages) };
    const deltas = words(reasoning).map((thinking) => ({ type: 'thinking_delta', thinking }));
    blocks.push([{ type: 'thinking', thinking: '', signature: '' }, [...deltas, signed]]);
  }
  if (text) blocks.push([{ type: 'text', text: '' }, words(text).map((word) => ({ type: 'text_delta', text: word }))]);
  for (const { name, json } of calls) {
    const deltas = halves(json).map((part) => ({ type: 'input_json_delta', partial_json: part }));
    blocks.push([{ type: 'tool_use', id: newId('toolu'), name, input: {} }, deltas]);
  }
  const usage = {
    input_tokens: input - cached - written,
    cache_read_input_tokens: cached,
    cache_creation_input_tokens: written,
    output_tokens: 1,
  };
  const reason = refusal ? 'refusal' : truncated ? 'max_tokens' : calls.length > 0 ? 'tool_use' : 'end_turn';
  return [
    event('message_start', { message: { role: 'assistant', content: [], stop_reason: null, usage } }),
    event('ping'),
    ...blocks.flatMap(([start, deltas], index) => [
      event('content_block_start', { index, content_block: start }),
      ...deltas.map((delta) => event('content_block_delta', { index, delta })),
      event('content_block_stop', { index }),
    ]),
    event('message_delta', {
      delta: { stop_reason: reason, stop_details: refusal ? { type: 'refusal', explanation: refusal } : null },
      usage: { input_tokens: null, output_tokens: output, output_tokens_details: { thinking_tokens: thought } },
    }),
    event('message_stop'),
  ];
}

export function replyEvents(request: StandInRequest, reply: StandInReply): string[] {
  if (request.api === 'responses') return responsesEvents(request, reply);
  return request.api === 'messages' ? messagesEvents(request, reply) : chatEvents(request, reply);
}

export function errorBody(
  { api, dialect }: StandInRequest,
  error: { status: number; message?: string; code?: string },
) {
  const { status, message = `The stand-in answers ${status}`, code } = error;
  if (api === 'messages') return { type: 'error', error: { type: code ?? 'api_error', message } };
  if (dialect === 'gemini') return [{ error: { code: status, message, status: code } }];
  return { error: { message, type: code ?? 'error', code: code ?? null } };
}
