// Responses: the reply, streamed or whole.
import type { Responses } from 'openai/resources/responses/responses';
import type { JsonObject } from '../../core/json.js';
import type { Usage } from '../../core/usage.js';
import type { AdapterContext, AdapterReply } from '../adapter.js';
import { citationsOf, type Source } from './citations.js';
import { usageOf, type Failures, type ReplyReader } from './exchange.js';

type Output = Responses.ResponseOutputItem;

/** What a turn's items hold beside the message's own text and calls. `length` is an item's share of the text. */
export type KeptItem =
  | { type: 'reasoning'; id: string; encrypted_content: string; summary: { type: 'summary_text'; text: string }[] }
  | { type: 'message'; id: string; phase?: Responses.ResponseOutputMessage['phase']; length: number }
  | { type: 'function_call'; id?: string }
  /** What a hosted tool did, as it came. */
  | { type: 'hosted'; item: JsonObject };

/** Calls that the provider leaves to its caller, and that are not of the agent's tools. */
const FOR_THE_CALLER = [
  'computer_call',
  'local_shell_call',
  'apply_patch_call',
  'custom_tool_call',
  'mcp_approval_request',
];

function responsesUsage({ usage }: Partial<Responses.Response>): Usage | undefined {
  if (!usage) return undefined;
  const input = usage.input_tokens_details as { cached_tokens?: number; cache_write_tokens?: number } | undefined;
  return usageOf({
    inputTokens: usage.input_tokens,
    outputTokens: usage.output_tokens,
    cachedInputTokens: input?.cached_tokens,
    cacheWriteTokens: input?.cache_write_tokens,
    reasoningTokens: usage.output_tokens_details?.reasoning_tokens,
  });
}

function textOf(item: Output): string {
  if (item.type !== 'message') return '';
  return (item.content ?? []).map((part) => (part.type === 'output_text' ? part.text : '')).join('');
}

function reasoningOf(item: Output): string[] {
  return item.type === 'reasoning' ? [...(item.summary ?? []), ...(item.content ?? [])].map(({ text }) => text) : [];
}

function keptItem(item: Output): KeptItem[] {
  if (item.type === 'function_call') return [{ type: item.type, id: item.id }];
  if (item.type === 'message' && textOf(item))
    return [{ type: item.type, id: item.id, phase: item.phase, length: textOf(item).length }];
  if (item.type !== 'message' && item.type !== 'reasoning')
    return [{ type: 'hosted', item: item as unknown as JsonObject }];
  if (item.type !== 'reasoning' || !item.encrypted_content) return [];
  const summary = (item.summary ?? []).map(({ type, text }) => ({ type, text }));
  return [{ type: item.type, id: item.id, encrypted_content: item.encrypted_content, summary }];
}

function stateOf(items: readonly Output[]): KeptItem[] | undefined {
  // An item's id is refused without the reasoning before it, and reasoning without the item after it.
  if (items.some((item) => item.type === 'reasoning' && !item.encrypted_content)) return undefined;
  // A generated image is too large for a history.
  if (items.some((item) => item.type === 'image_generation_call')) return undefined;
  const kept = items.flatMap(keptItem);
  while (kept.at(-1)?.type === 'reasoning') kept.pop();
  const matters = kept.some((item) => (item.type === 'message' ? item.phase : item.type !== 'function_call'));
  return matters ? (JSON.parse(JSON.stringify(kept)) as KeptItem[]) : undefined;
}

export class ResponsesReader implements ReplyReader<AdapterReply> {
  /** From `output_item.done`, which alone is sure to hold the whole encrypted content. */
  private readonly done: Output[] = [];
  private streamed = '';
  private response: Partial<Responses.Response> | undefined;

  constructor(
    private readonly failures: Failures,
    private readonly context: AdapterContext,
  ) {}

  take(data: object, isWhole: boolean): boolean {
    if (isWhole) return this.end(data);
    const event = data as Responses.ResponseStreamEvent;
    if (event.type === 'error' || ('error' in event && event.error)) throw this.failures.reported(event);
    switch (event.type) {
      case 'response.output_text.delta':
        this.streamed += event.delta;
        this.context.onDelta({ type: 'textDelta', text: event.delta });
        return false;
      case 'response.reasoning_summary_text.delta':
      case 'response.reasoning_text.delta':
        this.context.onDelta({ type: 'reasoningDelta', text: event.delta });
        return false;
      case 'response.output_item.done':
        this.done.push(event.item);
        return false;
      case 'response.completed':
      case 'response.incomplete':
      case 'response.failed':
        return this.end({
          status: event.type.slice('response.'.length) as 'failed',
          output: [],
          ...(event.response as object),
        });
      default:
        return false;
    }
  }

  private end(response: Partial<Responses.Response>): true {
    if (response.error || !response.output) throw this.failures.reported(response, responsesUsage(response));
    this.response = response;
    return true;
  }

  finish(): AdapterReply | undefined {
    const { response, failures } = this;
    if (!response) return undefined;
    const { status = 'completed', output = [] } = response;
    const usage = responsesUsage(response);
    if (response.incomplete_details?.reason === 'content_filter') throw failures.filtered(usage);
    if (status !== 'completed' && status !== 'incomplete')
      throw failures.passing(`The response ended with the status "${status}"`, usage);
    // An item that the limit cut off may have had no event of its own.
    const items =
      this.done.length >= output.length
        ? this.done
        : output.map((item) => this.done.find(({ id }) => id && id === item.id) ?? item);
    const parts = items.flatMap((item) => (item.type === 'message' ? (item.content ?? []) : []));
    const refusal = parts.find((part) => part.type === 'refusal');
    if (refusal) throw failures.refusal(refusal.refusal, usage);
    const unanswerable = items.find(({ type }) => FOR_THE_CALLER.includes(type));
    if (unanswerable) {
      const remedy = 'In providerOptions, list only tools that the provider runs itself, without approval';
      throw failures.final(
        'ModelFailed',
        `The model made a ${unanswerable.type}, which Polder cannot answer. ${remedy}`,
        usage,
      );
    }

    const text = items.map(textOf).join('') || this.streamed;
    if (!this.streamed) this.context.onDelta({ type: 'textDelta', text });
    const calls = items.filter((item) => item.type === 'function_call');
    return {
      text,
      toolCalls: calls.map((call) => ({ id: call.call_id, name: call.name, arguments: call.arguments ?? '' })),
      reasoning: items.flatMap(reasoningOf).join('\n\n'),
      citations: citationsOf(parts.flatMap((part) => ('annotations' in part && (part.annotations as Source[])) || [])),
      response: { id: response.id, model: response.model },
      usage,
      truncated: status === 'incomplete' || calls.some((call) => call.status === 'incomplete'),
      state: stateOf(items),
    };
  }
}
