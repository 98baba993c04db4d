import type { Failure } from '../../core/failure.js';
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
import type { RequestEnding } from '../../format/people.js';
import type { RequestReader } from '../../format/request-reader.js';
import type { AssistantMessage } from '../../prompt/messages.js';
import { readerOf, requestFrom } from '../../record/recorded-requests.js';
import { decisionOf, kindOf } from '../../record/resets/earlier-calls.js';
import type { CallRecord, RunRecord } from '../../record/run-record.js';
import type { CallReport } from './report.js';

type Particulars = Pick<CallReport, 'kind' | 'name'> & Partial<CallReport>;

function refused(error: Failure): Pick<CallReport, 'status' | 'error'> {
  return { status: 'failed', error };
}

function modelCall({ input, end }: CallRecord, reader: () => RequestReader): Particulars | undefined {
  const asked = input as ModelInput;
  const output = end?.output as ModelOutput | undefined;
  if (output && 'stale' in output) return undefined;
  const reply = output && (decodeValue(output.reply) as AssistantMessage);
  return {
    kind: 'model',
    name: reply?.model ?? asked.model,
    output: reply,
    usage: reply?.usage,
    reused: output?.reused,
    request: () => requestFrom(reader(), asked),
  };
}

function toolCall({ type, input, end }: CallRecord): Particulars {
  const output = end?.output as ToolOutput | undefined;
  return {
    kind: 'tool',
    name: type,
    input: decodeValue((input as ToolInput).args),
    reused: output?.reused,
    ...(output && (output.ok ? { output: decodeValue(output.value) } : refused(output.error))),
  };
}

function requestCall(run: RunRecord, call: CallRecord): Particulars | undefined {
  const { request } = call.input as RequestInput;
  const output = call.end?.output as RequestOutput | undefined;
  if (output?.ok && !output.value.needed) return undefined;
  const asked: Particulars =
    request.kind === 'question'
      ? { kind: 'question', name: 'question', input: request.question }
      : { kind: 'approval', name: request.call.name, input: decodeValue(request.call.args) };
  if (!output?.ok) return { ...asked, ...(output && refused(output.error)) };
  const ending = run.journal.find(({ entry }) => entry.type === 'answered' && entry.requestId === request.id);
  const { outcome, by, reason } = (ending?.entry ?? {}) as Partial<RequestEnding>;
  const { value, args } = (decisionOf(run, call) ?? {}) as { value?: Json; args?: Json };
  return {
    ...asked,
    status: outcome === 'withdrawn' || (!ending && run.end) ? 'cancelled' : ending ? 'ok' : 'pending',
    endedAt: (ending ?? run.end)?.at,
    reused: output.value.earlier && true,
    output: ending && { outcome, by, reason, value: decodeValue(value), args: decodeValue(args) },
    ...(outcome === 'timedOut' && refused({ code: 'TimedOut', message: 'Nobody answered before the deadline.' })),
  };
}

/** The run's calls to models, tools and people. Polder's own bookkeeping is left out. */
export function callReports(run: RunRecord): Map<CallRecord, CallReport> {
  let reader: RequestReader | undefined;
  const reports = new Map<CallRecord, CallReport>();
  for (const call of run.calls) {
    const kind = kindOf(call);
    const particulars =
      kind === 'model'
        ? modelCall(call, () => (reader ??= readerOf(run)))
        : kind === 'request'
          ? requestCall(run, call)
          : kind && toolCall(call);
    if (!particulars) continue;
    const { id, input, at, end, attempts, retriedAfter } = call;
    const stopped = end ? end.how === 'cancelled' : run.end !== undefined;
    const failure = stopped ? undefined : end?.failure;
    reports.set(call, {
      number: 0,
      id,
      node: input.node ?? '',
      status: stopped ? 'cancelled' : !end ? 'pending' : failure ? 'failed' : 'ok',
      startedAt: at,
      endedAt: (end ?? run.end)?.at,
      attempts,
      retriedAfter,
      error: failure,
      ...particulars,
    });
  }
  return reports;
}
