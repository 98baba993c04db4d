// OpenAI's moderation models have an endpoint of their own, and answer the moderation node's question.
import type OpenAI from 'openai';
import { assistant, type AssistantMessage, type Message } from '../../prompt/messages.js';
import { resultText } from '../../prompt/pair-calls.js';
import type { ModelRequest } from '../../prompt/request.js';
import type { AdapterContext } from '../adapter.js';
import { attachmentUrl } from './chat-attachments.js';
import { exchange, type Failures, type ReplyReader } from './exchange.js';
import { openAiClient } from './sdk-clients.js';

export function isModeration({ params }: ModelRequest, name: string): boolean {
  return params.responseFormat?.name === 'moderation' && name.includes('moderation');
}

function inputOf(messages: readonly Message[]): OpenAI.ModerationCreateParams['input'] {
  const text = messages
    .flatMap((message) => {
      if (message.role === 'tool') return message.results.map(resultText);
      return message.role === 'system' ? [] : message.text;
    })
    .join('\n\n');
  const images = messages
    .flatMap((message) => (message.role === 'user' ? (message.attachments ?? []) : []))
    .filter(({ type }) => type === 'image')
    .map((image) => ({ type: 'image_url' as const, image_url: { url: attachmentUrl(image) } }));
  return images.length === 0 ? text : [{ type: 'text', text }, ...images];
}

function resultsReader(failures: Failures): ReplyReader<OpenAI.Moderation[]> {
  let results: OpenAI.Moderation[] | undefined;
  return {
    take(data) {
      results = (data as Partial<OpenAI.ModerationCreateResponse>).results;
      // No verdict must never read as a harmless one.
      if (!results?.length) throw failures.reported(data);
      return true;
    },
    finish: () => results,
  };
}

export async function moderate(
  request: ModelRequest,
  name: string,
  context: AdapterContext,
): Promise<AssistantMessage> {
  const client = await openAiClient(context.endpoint);
  const sent = client.moderations.create({ model: name, input: inputOf(request.messages) }, { signal: context.signal });
  const results = await exchange(sent, resultsReader, context);
  const found = results.flatMap(({ categories }) => Object.entries(categories).filter(([, applies]) => applies));
  const verdict = {
    isHarmful: results.some(({ flagged }) => flagged),
    categories: [...new Set(found.map(([category]) => category))],
  };
  // The endpoint is free, and counts no tokens.
  const usage = { inputTokens: 0, outputTokens: 0, cost: 0 };
  return { ...assistant(JSON.stringify(verdict)), model: request.model, usage };
}
