// Rebuilds the prompts of a Temporal run from its history alone.
import { EMPTY_HASH } from '../core/hash.js';
import type { Json } from '../core/json.js';
import type { ModelInput, RequestRef } from '../format/calls.js';
import { ACTIVITY } from '../format/names.js';
import { RequestReader } from '../format/request-reader.js';
import type { RunState } from '../format/state.js';
import type { RecordedRequest } from '../operations/inspect/report.js';
import type { RunRecord } from './run-record.js';

/** The state with which a run was continued. */
export function restoredState({ options, calls }: RunRecord): RunState | undefined {
  const saved = options.continued?.state;
  if (!saved || !('chunks' in saved)) return saved;
  const chunks = calls.filter(({ type }) => type === ACTIVITY.loadState).map(({ end }) => end?.output);
  const whole = chunks.length === saved.chunks && chunks.every((chunk) => typeof chunk === 'string');
  return whole ? (JSON.parse(chunks.join('')) as RunState) : undefined;
}

export function requestFrom(reader: RequestReader, { prompt, tools, params }: RequestRef): RecordedRequest {
  return {
    messages: reader.messages(prompt.hash),
    tools: reader.value(tools) as RecordedRequest['tools'],
    params: reader.value(params) as RecordedRequest['params'],
  };
}

export function readerOf(run: RunRecord): RequestReader {
  const reader = new RequestReader(new Map());
  const transcripts: string[] = [];
  for (const { parent, message } of restoredState(run)?.links ?? [])
    transcripts.push(reader.link(transcripts[parent] ?? EMPTY_HASH, reader.learn(message)));
  for (const { end } of run.calls) {
    const { reply, value = reply } = (end?.output ?? {}) as { reply?: Json; value?: Json };
    if (value !== undefined) reader.learn(value);
  }
  for (const { type, input } of run.calls) if (type === ACTIVITY.model) reader.absorb(input as ModelInput);
  return reader;
}
