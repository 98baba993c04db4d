import {
  context,
  ROOT_CONTEXT,
  SpanStatusCode,
  trace,
  TraceFlags,
  type Context,
  type ProxyTracerProvider,
  type Span,
  type TracerProvider,
} from '@opentelemetry/api';
import { AgentError, failureOf, type Failure } from '../core/failure.js';
import { wellFormed } from '../core/well-formed.js';
import type { Milestone, SpanRef } from '../format/tracing.js';
import type { SpanDescription, SpanFacts } from './gen-ai.js';

/** How runs are traced. */
export interface TelemetryOptions {
  /** The default is the one that is registered globally. */
  tracerProvider?: TracerProvider;
  /** Puts prompts, replies, arguments, results and error messages on spans. The default is false. */
  content?: boolean;
  /** The share of runs that are traced, from 0 to 1. Every worker decides alike. The default is 1. */
  sampleRatio?: number;
}

export interface OpenSpan {
  /** Runs work whose own spans belong under this one. */
  within<T>(work: () => T): T;
  end(facts: SpanFacts, error?: Failure): void;
}

export class Spans {
  constructor(private readonly options: TelemetryOptions) {
    const { sampleRatio = 1 } = options;
    if (!(sampleRatio >= 0 && sampleRatio <= 1))
      throw new AgentError('InvalidConfig', `telemetry.sampleRatio is ${sampleRatio}. Give a number from 0 to 1.`);
  }

  /** A span that begins now, on this worker. */
  open(description: SpanDescription, parent: SpanRef | undefined): OpenSpan {
    const span = this.start(description, parent);
    return {
      within: (work) => context.with(trace.setSpan(context.active(), span), work),
      end: (facts, error) => this.finish(span, facts, error),
    };
  }

  /** A span that has ended, and may have begun on another worker days ago. */
  record(description: SpanDescription, facts: SpanFacts, { span: ids, parent, startedAt, end }: Milestone): void {
    if (!end || !this.isSampled(ids)) return;
    const span = this.start(description, parent, new Date(startedAt));
    // Its children have left already, naming these ids, and the API has no way to choose a span's ids.
    if (span.isRecording()) Object.assign(span.spanContext(), { traceId: ids.traceId, spanId: ids.spanId });
    this.finish(span, facts, end.error, new Date(end.at));
  }

  async flush(): Promise<void> {
    const { provider } = this;
    const real = 'getDelegate' in provider ? (provider as ProxyTracerProvider).getDelegate() : provider;
    await (real as { forceFlush?(): Promise<void> }).forceFlush?.();
  }

  private get provider(): TracerProvider {
    return this.options.tracerProvider ?? trace.getTracerProvider();
  }

  private isSampled({ traceId, sampled }: SpanRef): boolean {
    return sampled ?? parseInt(traceId.slice(-8), 16) / 2 ** 32 < (this.options.sampleRatio ?? 1);
  }

  private under(parent: SpanRef | undefined): Context {
    if (!parent) return ROOT_CONTEXT;
    const traceFlags = this.isSampled(parent) ? TraceFlags.SAMPLED : TraceFlags.NONE;
    const { traceId, spanId } = parent;
    return trace.setSpanContext(ROOT_CONTEXT, { traceId, spanId, traceFlags, isRemote: true });
  }

  private start({ name, kind, attributes, content }: SpanDescription, parent?: SpanRef, startTime?: Date): Span {
    const options = { kind, attributes: wellFormed(attributes), startTime };
    const span = this.provider.getTracer('polder').startSpan(wellFormed(name), options, this.under(parent));
    this.addContent(span, content);
    return span;
  }

  private addContent(span: Span, content: SpanFacts['content']): void {
    if (content && this.options.content && span.isRecording()) span.setAttributes(wellFormed(content()));
  }

  private finish(span: Span, { attributes = {}, content }: SpanFacts, error?: Failure, endTime?: Date): void {
    span.setAttributes(wellFormed(attributes));
    this.addContent(span, content);
    if (error) {
      const { code, message } = wellFormed(failureOf(error));
      span.setAttribute('error.type', code);
      // A message may quote a prompt or an argument.
      span.setStatus({ code: SpanStatusCode.ERROR, message: this.options.content ? message : code });
    }
    span.end(endTime);
  }
}
