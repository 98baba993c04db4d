import type { Failure, Result } from '../../core/failure.js';
import type { Json } from '../../core/json.js';
import { decodeValue } from '../../core/values.js';
import type {
  ModelInput,
  ModelOutput,
  RequestInput,
  RequestOutput,
  ToolInput,
  ToolOutput,
} from '../../format/calls.js';
import { failureIn } from '../../format/failures.js';
import type { ModelRequestReader } from '../../format/model-request-reader.js';
import type { RequestEnding } from '../../format/people.js';
import { endingOf } from '../../interpreter/decisions.js';
import type { AssistantMessage } from '../../prompt/messages.js';
import {
  answerTo,
  decisionOf,
  isToolCall,
  kindOf,
  modelResult,
  requestEnding,
  toolNameOf,
  toolResult,
} from '../../record/calls.js';
import { allCalls } from '../../record/earlier-calls.js';
import type { CallRecord } from '../../record/facts.js';
import { readerOf, requestFrom } from '../../record/model-requests.js';
import type { Segment } from '../../record/segment.js';
import { usageOfCall } from '../../record/usage.js';
import type { CallReport } from './report.js';

type Particulars = Pick<CallReport, 'kind' | 'name'> & Partial<CallReport>;

function refused(error: Failure): Pick<CallReport, 'status' | 'error'> {
  return { status: 'failed', error };
}

function standing(result: Result<unknown> | undefined): Partial<CallReport> {
  if (!result) return {};
  return result.ok ? { status: 'ok', output: result.value } : refused(result.error);
}

function modelCall(call: CallRecord, reader: () => ModelRequestReader): Particulars {
  const asked = call.input as ModelInput;
  const output = call.end?.output as ModelOutput | undefined;
  // A reply that came after a cancel reached no node, and was paid for all the same.
  const answered = output && 'reply' in output ? output : undefined;
  const reply = decodeValue(answered?.reply) as AssistantMessage | undefined;
  const isCancelled = call.cancelled !== undefined || call.end?.how === 'cancelled';
  return {
    kind: 'model',
    name: reply?.model ?? asked.model,
    output: reply,
    usage: usageOfCall(call),
    reused: answered?.reused,
    supplied: answered?.supplied,
    request: () => requestFrom(reader(), asked),
    ...(isCancelled ? { status: 'cancelled' } : standing(modelResult(call))),
  };
}

function toolCall(call: CallRecord): Particulars {
  const result = toolResult(call);
  const isInDoubt = result?.ok === false && result.error.code === 'OutcomeUnknown';
  const isCancelled =
    call.end?.how === 'cancelled' ||
    (isInDoubt && call.cancelled !== undefined) ||
    (call.end?.output as ToolOutput | undefined)?.outcome === 'outdated';
  return {
    kind: 'tool',
    name: toolNameOf(call),
    input: decodeValue((call.input as ToolInput).args),
    reused: (call.end?.output as ToolOutput | undefined)?.reused,
    supplied: (call.end?.output as ToolOutput | undefined)?.supplied,
    ...(isCancelled && !isInDoubt ? {} : standing(result)),
    ...(isCancelled && { status: 'cancelled' }),
  };
}

/** A request that had ended before a migration has nothing in the journal. */
function earlierEnding(
  { end }: CallRecord,
  { earlier, timedOut }: Extract<RequestOutput, { ok: true }>['value'],
): (Omit<RequestEnding, 'requestId'> & { at?: number }) | undefined {
  if (timedOut) return { outcome: 'timedOut', at: end?.at };
  return earlier && { ...endingOf(earlier), at: end?.at };
}

function requestCall(segment: Segment, call: CallRecord): Particulars | undefined {
  const { request } = call.input as RequestInput;
  const output = call.end?.output as RequestOutput | undefined;
  if (output?.ok && !output.value.needed) return undefined;
  const asked: Particulars =
    request.kind === 'question'
      ? { kind: 'question', name: 'question', input: request.question }
      : { kind: 'approval', name: request.call.name, input: decodeValue(request.call.args) };
  if (call.end?.error) return { ...asked, ...refused(failureIn(call.end.error)) };
  if (!output?.ok) return { ...asked, ...standing(output) };
  const ending = requestEnding(segment, call) ?? earlierEnding(call, output.value);
  const { outcome, by, reason } = ending ?? {};
  const { value, args } = (decisionOf(segment, call) ?? answerTo(segment, call)?.answer ?? {}) as {
    value?: Json;
    args?: Json;
  };
  return {
    ...asked,
    ...(ending && { status: outcome === 'withdrawn' ? 'cancelled' : 'ok' }),
    endedAt: (ending ?? segment.end)?.at,
    reused: output.value.earlier && true,
    output: ending && { outcome, by, reason, value: decodeValue(value), args: decodeValue(args) },
    ...(outcome === 'timedOut' && refused({ code: 'TimedOut', message: 'Nobody answered before the deadline.' })),
  };
}

/** The run's calls to models, tools and people. Polder's own bookkeeping is left out. */
export function callReports(segment: Segment): Map<CallRecord, CallReport> {
  let reader: ModelRequestReader | undefined;
  function sharedReader(): ModelRequestReader {
    reader ??= readerOf(segment);
    return reader;
  }
  function particularsOf(call: CallRecord): Particulars | undefined {
    if (isToolCall(call)) return toolCall(call);
    if (kindOf(call) === 'model') return modelCall(call, sharedReader);
    return kindOf(call) === 'request' ? requestCall(segment, call) : undefined;
  }

  const reports = new Map<CallRecord, CallReport>();
  for (const call of allCalls(segment)) {
    const particulars = particularsOf(call);
    if (!particulars) continue;
    const { id, input, at, end, attempts, retriedAfter } = call;
    reports.set(call, {
      number: 0,
      id,
      node: input.node ?? '',
      status: segment.end || end?.how === 'cancelled' ? 'cancelled' : 'pending',
      startedAt: at,
      endedAt: (end ?? segment.end)?.at,
      attempts,
      retriedAfter,
      ...particulars,
    });
  }
  return reports;
}
