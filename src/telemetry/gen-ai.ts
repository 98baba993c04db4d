// Span names and attributes, by OpenTelemetry's semantic conventions for generative AI.
import { SpanKind, type Attributes } from '@opentelemetry/api';
import { toJsonText } from '../core/text.js';
import type { Usage } from '../core/usage.js';
import { wellFormed } from '../core/well-formed.js';
import type { AdapterReply } from '../models/adapter.js';
import type { AssistantMessage, Attachment, Message } from '../prompt/messages.js';
import type { HookEvent, ModelHookEvent, NodeHookEvent, ToolHookEvent } from './hooks.js';

export interface SpanFacts {
  readonly attributes?: Attributes;
  /** What users and models wrote. Computed only if it was asked for. */
  readonly content?: () => Attributes;
}

export interface SpanDescription extends SpanFacts {
  readonly name: string;
  readonly kind: SpanKind;
}

const PROVIDER_NAMES = new Map([
  ['openai-chat', 'openai'],
  ['azure', 'azure.ai.openai'],
  ['gemini', 'gcp.gemini'],
]);

function splitModel(id: string): { provider: string; model: string } {
  const [prefix = '', ...rest] = id.split('/');
  return { provider: PROVIDER_NAMES.get(prefix) ?? prefix, model: rest.join('/') };
}

function ofRun({ agent, id }: HookEvent): Attributes {
  return { 'gen_ai.agent.name': agent, 'gen_ai.conversation.id': id };
}

export function usageAttributes(usage: Usage | undefined): Attributes {
  return {
    'gen_ai.usage.input_tokens': usage?.inputTokens,
    'gen_ai.usage.output_tokens': usage?.outputTokens,
    'gen_ai.usage.cache_read.input_tokens': usage?.cachedInputTokens,
    'gen_ai.usage.cache_write.input_tokens': usage?.cacheWriteTokens,
    // The conventions' earlier name, which dashboards made for release 1 read.
    'gen_ai.usage.cache_creation.input_tokens': usage?.cacheWriteTokens,
    'gen_ai.usage.reasoning.output_tokens': usage?.reasoningTokens,
    'polder.usage.cost': usage?.cost,
  };
}

/** Inline data is left out: exporters refuse spans of that size. */
function attachmentPart(attachment: Attachment): object {
  const described = { modality: attachment.type === 'file' ? 'document' : 'image', mime_type: attachment.mediaType };
  return 'url' in attachment ? { type: 'uri', ...described, uri: attachment.url } : { type: 'blob', ...described };
}

function partsOf(message: Message): object[] {
  if (message.role === 'tool') {
    return message.results.map(({ callId, result }) => ({
      type: 'tool_call_response',
      id: callId,
      response: result.ok ? result.value : { error: result.error },
    }));
  }
  const text = message.text === '' ? [] : [{ type: 'text', content: message.text }];
  if (message.role === 'system') return text;
  if (message.role === 'user') return [...text, ...(message.attachments ?? []).map(attachmentPart)];
  return [
    ...(message.reasoning ? [{ type: 'reasoning', content: message.reasoning }] : []),
    ...text,
    ...message.toolCalls.map(({ id, name, args }) => ({ type: 'tool_call', id, name, arguments: args })),
  ];
}

/** Backends parse these attributes, and would find a lone surrogate in its escape. */
const asJson = (value: unknown): string | undefined =>
  value === undefined ? undefined : toJsonText(wellFormed(value));

export function runSpan(event: HookEvent, values: { input?: unknown; output?: unknown }): SpanDescription {
  return {
    name: `invoke_agent ${event.agent}`,
    kind: SpanKind.INTERNAL,
    attributes: { 'gen_ai.operation.name': 'invoke_agent', ...ofRun(event) },
    content: () => ({ 'polder.input': asJson(values.input), 'polder.output': asJson(values.output) }),
  };
}

export function nodeSpan(event: NodeHookEvent): SpanDescription {
  return {
    name: `node ${event.node}`,
    kind: SpanKind.INTERNAL,
    attributes: { ...ofRun(event), 'polder.node': event.node, 'polder.visit': event.visit },
  };
}

export function modelSpan(event: ModelHookEvent): SpanDescription {
  const { params, messages, tools } = event.request;
  const { provider, model } = splitModel(event.request.model);
  return {
    name: `chat ${model}`,
    kind: SpanKind.CLIENT,
    attributes: {
      'gen_ai.operation.name': 'chat',
      'gen_ai.provider.name': provider,
      'gen_ai.request.model': model,
      'gen_ai.request.temperature': params.temperature,
      'gen_ai.request.top_p': params.topP,
      'gen_ai.request.max_tokens': params.maxOutputTokens,
      'gen_ai.request.stop_sequences': params.stopSequences && [...params.stopSequences],
      'gen_ai.output.type': params.responseFormat && 'json',
      ...ofRun(event),
      'polder.node': event.node,
      'polder.attempt': event.attempt,
    },
    content: () => ({
      'gen_ai.input.messages': asJson(messages.map((message) => ({ role: message.role, parts: partsOf(message) }))),
      'gen_ai.tool.definitions': asJson(tools.map((tool) => ({ type: 'function', ...tool }))),
    }),
  };
}

export function replyFacts(reply: AssistantMessage, response: AdapterReply['response']): SpanFacts {
  const finishIfWhole = reply.toolCalls.length > 0 ? 'tool_call' : 'stop';
  const finish = reply.truncated ? 'length' : finishIfWhole;
  return {
    attributes: {
      'gen_ai.response.id': response?.id,
      'gen_ai.response.model': response?.model || (reply.model && splitModel(reply.model).model),
      'gen_ai.response.finish_reasons': [finish],
      ...usageAttributes(reply.usage),
    },
    content: () => ({
      'gen_ai.output.messages': asJson([{ role: 'assistant', parts: partsOf(reply), finish_reason: finish }]),
    }),
  };
}

export function toolSpan(event: ToolHookEvent, description: string): SpanDescription {
  return {
    name: `execute_tool ${event.tool}`,
    kind: SpanKind.INTERNAL,
    attributes: {
      'gen_ai.operation.name': 'execute_tool',
      'gen_ai.tool.name': event.tool,
      'gen_ai.tool.type': 'function',
      'gen_ai.tool.description': description,
      'gen_ai.tool.call.id': event.idempotencyKey,
      ...ofRun(event),
      'polder.node': event.node,
      'polder.attempt': event.attempt,
    },
    content: () => ({ 'gen_ai.tool.call.arguments': asJson(event.args) }),
  };
}

export function toolResultFacts(value: unknown, reused: boolean): SpanFacts {
  return {
    attributes: { 'polder.reused': reused || undefined },
    content: () => ({ 'gen_ai.tool.call.result': asJson(value) }),
  };
}
