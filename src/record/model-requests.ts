// Rebuilds the prompts of a Temporal run from its history alone.
import { EMPTY_HASH } from '../core/hash.js';
import type { Json } from '../core/json.js';
import type { ModelInput, ModelRequestRef } from '../format/calls.js';
import { ModelRequestReader } from '../format/model-request-reader.js';
import { ACTIVITY } from '../format/names.js';
import type { Message } from '../prompt/messages.js';
import type { ModelParams, ToolSpec } from '../prompt/request.js';
import { briefingOf } from './briefing.js';
import { restoredState } from './saved-state.js';
import type { Segment } from './segment.js';

/** What a model was sent. A part that was too large to be written into the history is undefined. */
export interface RecordedRequest {
  messages: (Message | undefined)[];
  tools: ToolSpec[] | undefined;
  params: ModelParams | undefined;
}

export function requestFrom(reader: ModelRequestReader, { prompt, tools, params }: ModelRequestRef): RecordedRequest {
  return {
    messages: reader.messages(prompt.hash),
    tools: reader.value(tools) as RecordedRequest['tools'],
    params: reader.value(params) as RecordedRequest['params'],
  };
}

export function readerOf(segment: Segment): ModelRequestReader {
  const reader = new ModelRequestReader(new Map());
  const transcripts: string[] = [];
  for (const { parent, message } of restoredState(segment)?.links ?? [])
    transcripts.push(reader.link(transcripts[parent] ?? EMPTY_HASH, reader.learn(message)));
  for (const { end } of segment.calls) {
    const { reply, value = reply } = (end?.output ?? {}) as { reply?: Json; value?: Json };
    if (value !== undefined) reader.learn(value);
  }
  const earlier = briefingOf(segment)?.migration?.recording.steps ?? [];
  for (const step of earlier) if ('result' in step && step.result?.ok) reader.learn(step.result.value);
  for (const step of earlier) if (step.kind === 'model' && step.request) reader.absorb(step.request);
  for (const { type, input } of segment.calls) if (type === ACTIVITY.model) reader.absorb(input as ModelInput);
  return reader;
}
