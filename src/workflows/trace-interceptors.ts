// An interceptor module, which is in the bundle only when the app has telemetry or hooks. It adds no
// command, so it can be switched on and off under open runs.
import {
  ContinueAsNew,
  defaultPayloadConverter,
  isCancellation,
  proxySinks,
  workflowInfo,
  type Headers,
  type WorkflowInterceptors,
} from '@temporalio/workflow';
import type { Failure } from '../core/failure.js';
import { hashText } from '../core/hash.js';
import type { Json } from '../core/json.js';
import type { RunUsage } from '../core/usage.js';
import type { CallInput } from '../format/calls.js';
import { failureIn, RUN_CANCELLED } from '../format/failures.js';
import { outerOf, visitOfCall } from '../format/ids.js';
import { TRACE_HEADER, type CarriedTrace, type Milestone, type SpanRef, type TraceSinks } from '../format/tracing.js';
import type { ChildOutput, StartOptions } from '../format/workflow.js';
import type { CallSite, RunObserver } from '../interpreter/effects.js';
import { runObservers } from './observers.js';

/** Where Temporal's own OpenTelemetry interceptors put the caller's context. */
const TEMPORAL_TRACE_HEADER = '_tracer-data';
const TRACEPARENT = /^\w{2}-([\da-f]{32})-([\da-f]{16})-([\da-f]{2})/;
/** Stands for the run where a visit's id is expected. */
const THE_RUN = '';

const { polderTrace } = proxySinks<TraceSinks>();

function readHeader<T>(headers: Headers, name: string): T | undefined {
  try {
    const payload = headers[name];
    return payload && defaultPayloadConverter.fromPayload<T>(payload);
  } catch {
    return undefined;
  }
}

function withHeader<T extends { headers: Headers }>(input: T, value: SpanRef | CarriedTrace | undefined): T {
  if (!value) return input;
  return { ...input, headers: { ...input.headers, [TRACE_HEADER]: defaultPayloadConverter.toPayload(value) } };
}

function callerSpan(headers: Headers): SpanRef | undefined {
  const { traceparent = '' } = readHeader<{ traceparent?: string }>(headers, TEMPORAL_TRACE_HEADER) ?? {};
  const [, traceId, spanId, flags = ''] = TRACEPARENT.exec(traceparent) ?? [];
  return traceId && spanId ? { traceId, spanId, sampled: (parseInt(flags, 16) & 1) === 1 } : undefined;
}

function traceOf(headers: Headers): CarriedTrace {
  const { runId, originalExecutionRunId, firstExecutionRunId } = workflowInfo();
  const given = readHeader<SpanRef | CarriedTrace>(headers, TRACE_HEADER);
  // A resumed run ends a second time, so its spans need ids of their own.
  if (given && 'execution' in given) return runId === originalExecutionRunId ? given : { ...given, execution: runId };
  const parent = given ?? callerSpan(headers);
  const traceId = parent?.traceId ?? hashText(firstExecutionRunId);
  return { traceId, parent, execution: runId, startedAt: Date.now(), open: [] };
}

class RunTrace implements RunObserver {
  private readonly open: Map<string, number>;
  /** The visit that makes each call: by the call's key, or by a sub-agent's workflow id. */
  private readonly callers = new Map<string, string>();
  /** Set only while an agent runs: the worker's other workflows are not traced. */
  private usage: (() => RunUsage) | undefined;

  constructor(
    private readonly trace: CarriedTrace,
    private readonly start?: { input: Json },
  ) {
    this.open = new Map(trace.open);
  }

  runStarted(usage: () => RunUsage): void {
    this.usage = usage;
    if (this.start) this.report(THE_RUN, { startedAt: this.trace.startedAt, ...this.start });
  }

  nodeStarted(visit: string): void {
    if (!this.usage) return;
    this.open.set(visit, Date.now());
    this.report(visit, { startedAt: Date.now() });
  }

  nodeEnded(visit: string, outcome: { ok: true } | { ok: false; error: Failure }): void {
    if (!this.usage) return;
    const startedAt = this.open.get(visit) ?? this.trace.startedAt;
    this.open.delete(visit);
    this.report(visit, { startedAt, end: { at: Date.now(), ...(!outcome.ok && { error: outcome.error }) } });
  }

  modelCalled(site: CallSite): void {
    this.noteCaller(site.key, site);
  }

  toolCalled(site: CallSite): void {
    this.noteCaller(site.key, site);
  }

  agentCalled(site: CallSite, workflowId: string): void {
    this.noteCaller(workflowId, site);
  }

  runEnded(outcome: { error: Failure } | { output: Json }): void {
    if (!this.usage) return;
    const error: Failure = { code: 'Cancelled', message: 'The run ended first.' };
    for (const visit of [...this.open.keys()].reverse()) this.nodeEnded(visit, { ok: false, error });
    const end = { at: Date.now(), usage: this.usage(), ...outcome };
    this.report(THE_RUN, { startedAt: this.trace.startedAt, ...this.start, end });
    this.usage = undefined;
  }

  callerOf(call: string | undefined): SpanRef | undefined {
    const visit = this.callers.get(call ?? '');
    return visit === undefined ? undefined : this.spanOf(visit);
  }

  carried(): CarriedTrace | undefined {
    return this.usage && { ...this.trace, open: [...this.open] };
  }

  private noteCaller(call: string, { id }: CallSite): void {
    this.callers.set(call, visitOfCall(id));
  }

  private spanOf(visit: string): SpanRef {
    const { traceId, execution, parent } = this.trace;
    return { traceId, spanId: hashText(`${execution}/${visit}`).slice(0, 16), sampled: parent?.sampled };
  }

  private report(visit: string, rest: Omit<Milestone, 'span' | 'parent' | 'visit'>): void {
    if (workflowInfo().unsafe.isReplaying) return;
    const place = visit === THE_RUN ? { parent: this.trace.parent } : { visit, parent: this.spanOf(outerOf(visit)) };
    polderTrace.report({ span: this.spanOf(visit), ...place, ...rest });
  }
}

export function interceptors(): WorkflowInterceptors {
  let run: RunTrace | undefined;
  const fromCaller = <T extends { headers: Headers; args: unknown[] }>(input: T): T =>
    withHeader(input, run?.callerOf((input.args[0] as Partial<CallInput> | undefined)?.key));
  return {
    inbound: [
      {
        async execute(input, next) {
          const [given = null, options] = input.args as [Json?, (StartOptions | null)?];
          run = new RunTrace(traceOf(input.headers), options?.continued ? undefined : { input: given });
          runObservers.push(run);
          try {
            const result = await next(input);
            run.runEnded({ output: (options?.parent ? (result as ChildOutput | undefined)?.output : result) as Json });
            return result;
          } catch (thrown) {
            if (!(thrown instanceof ContinueAsNew))
              run.runEnded({ error: isCancellation(thrown) ? RUN_CANCELLED : failureIn(thrown) });
            throw thrown;
          }
        },
      },
    ],
    outbound: [
      {
        scheduleActivity: (input, next) => next(fromCaller(input)),
        scheduleLocalActivity: (input, next) => next(fromCaller(input)),
        startChildWorkflowExecution: (input, next) => next(withHeader(input, run?.callerOf(input.options.workflowId))),
        continueAsNew: (input, next) => next(withHeader(input, run?.carried())),
      },
    ],
  };
}
