// One worker's spans and hooks. Runs and nodes report through a sink, which replays do not reach;
// models and tools are watched where they really run.
import { Context } from '@temporalio/activity';
import { defaultPayloadConverter, type Logger } from '@temporalio/common';
import type { ActivityInterceptorsFactory, InjectedSinks } from '@temporalio/worker';
import type { WorkflowInfo } from '@temporalio/workflow';
import { LRUCache } from 'lru-cache';
import { AgentError, messageOf, type ErrorCode, type Failure, type Result } from '../core/failure.js';
import type { ToolDeclaration } from '../core/tool.js';
import { decodeResult, decodeValue } from '../core/values.js';
import { resultIn, type RecallInput, type ToolInput, type ToolOutput } from '../format/calls.js';
import { pathOfVisit } from '../format/ids.js';
import { ACTIVITY } from '../format/names.js';
import { TRACE_HEADER, type Milestone, type SpanRef, type TraceSinks } from '../format/tracing.js';
import type { AdapterReply } from '../models/adapter.js';
import type { ModelError, OwnGateway } from '../models/gateway.js';
import type { AssistantMessage } from '../prompt/messages.js';
import * as genAi from './gen-ai.js';
import { HookCaller, type HookEvent, type Hooks } from './hooks.js';
import { Spans, type OpenSpan, type TelemetryOptions } from './spans.js';

const REMEMBERED_MILESTONES = 10_000;

function currentAttempt(node: string): HookEvent & { node: string; attempt: number } {
  const { workflowType = '', workflowExecution, attempt } = Context.current().info;
  return { agent: workflowType, id: workflowExecution?.workflowId ?? '', startedAt: Date.now(), node, attempt };
}

function failureOfAttempt(thrown: unknown, otherwise: ErrorCode): Failure {
  if (Context.current().cancellationSignal.aborted) return { code: 'Cancelled', message: 'The call was cancelled.' };
  const code = thrown instanceof AgentError ? thrown.code : (thrown as { type?: ErrorCode } | undefined)?.type;
  return { code: code ?? otherwise, message: messageOf(thrown) };
}

export class Telemetry {
  private readonly spans: Spans | undefined;
  private readonly hooks: HookCaller;
  private readonly parents = new WeakMap<Context, SpanRef>();
  /** A workflow task that failed or timed out is run again, and that is no replay. */
  private readonly seen = new LRUCache<string, true>({ max: REMEMBERED_MILESTONES });

  constructor(
    { telemetry, hooks = {} }: { telemetry?: boolean | TelemetryOptions; hooks?: Hooks },
    private readonly tools: ReadonlyMap<string, ToolDeclaration>,
    private readonly logger: Logger,
  ) {
    this.spans = telemetry ? new Spans(telemetry === true ? {} : telemetry) : undefined;
    this.hooks = new HookCaller(hooks, logger);
  }

  readonly sinks: InjectedSinks<TraceSinks> = {
    polderTrace: { report: { fn: (info, milestone) => this.report(info, milestone) } },
  };

  readonly interceptor: ActivityInterceptorsFactory = (activity) => ({
    inbound: {
      execute: (input, next) => {
        const header = input.headers[TRACE_HEADER];
        if (header) this.guarded(() => this.parents.set(activity, defaultPayloadConverter.fromPayload(header)));
        const { activityType } = activity.info;
        // A write that the ledger answers for is still a call of its tool.
        const name = activityType === ACTIVITY.recall ? (input.args[0] as RecallInput).tool : activityType;
        const tool = this.tools.get(name);
        const run = (): Promise<unknown> => next(input);
        return tool ? this.watchTool(tool, input.args[0] as ToolInput, run as () => Promise<ToolOutput>) : run();
      },
    },
  });

  /** The activity has only references to its prompt, and may not ask the model at all. The gateway has both. */
  watching(gateway: OwnGateway): OwnGateway {
    return {
      complete: async (request, attempt) => {
        const event = { ...currentAttempt(attempt.node), request };
        const span = this.open(genAi.modelSpan(event));
        const ended = (result: Result<AssistantMessage>, facts: genAi.SpanFacts): void => {
          span.end(facts, result.ok ? undefined : result.error);
          this.hooks.call('onModelEnd', { ...event, durationMs: Date.now() - event.startedAt, result });
        };
        this.hooks.call('onModelStart', event);
        try {
          let response: AdapterReply['response'];
          const onResponse = (named: typeof response): void => void (response = named);
          const reply = await span.within(() => gateway.complete(request, { ...attempt, onResponse }));
          ended({ ok: true, value: reply }, genAi.replyFacts(reply, response));
          return reply;
        } catch (thrown) {
          const attributes = genAi.usageAttributes((thrown as Partial<ModelError> | undefined)?.usage);
          ended({ ok: false, error: failureOfAttempt(thrown, 'ModelFailed') }, { attributes });
          throw thrown;
        }
      },
    };
  }

  async flush(): Promise<void> {
    await Promise.all([this.hooks.settled(), this.spans?.flush()]);
  }

  private async watchTool(
    tool: ToolDeclaration,
    input: ToolInput & Pick<RecallInput, 'claims'>,
    run: () => Promise<ToolOutput>,
  ): Promise<ToolOutput> {
    const args = decodeValue(input.args);
    const event = { ...currentAttempt(input.node), tool: tool.name, args, idempotencyKey: input.claims ?? input.key };
    const span = this.open(genAi.toolSpan(event, tool.description));
    const ended = (output: ToolOutput): void => {
      const reused = output.reused === true;
      const result = decodeResult(resultIn(output));
      const value = result.ok ? result.value : undefined;
      span.end(genAi.toolResultFacts(value, reused), result.ok ? undefined : result.error);
      this.hooks.call('onToolEnd', { ...event, durationMs: Date.now() - event.startedAt, result, reused });
    };
    this.hooks.call('onToolStart', event);
    try {
      const output = await span.within(run);
      ended(output);
      return output;
    } catch (thrown) {
      ended({ ok: false, error: failureOfAttempt(thrown, 'ToolFailed') });
      throw thrown;
    }
  }

  private report({ workflowType: agent, workflowId: id }: WorkflowInfo, milestone: Milestone): void {
    const { span, visit, startedAt, end } = milestone;
    const key = `${span.spanId}${end ? 'end' : 'start'}`;
    if (this.seen.has(key)) return;
    this.seen.set(key, true);
    const durationMs = (end?.at ?? startedAt) - startedAt;
    if (visit !== undefined) {
      const event = { agent, id, startedAt, node: pathOfVisit(visit), visit };
      if (!end) return this.hooks.call('onNodeStart', event);
      this.hooks.call('onNodeEnd', { ...event, durationMs, ...(end.error && { error: end.error }) });
      return this.guarded(() => this.spans?.record(genAi.nodeSpan(event), {}, milestone));
    }
    const event = { agent, id, startedAt, traceId: span.traceId };
    const [input, output] = [milestone.input, end?.output].map(decodeValue);
    if (!end) return this.hooks.call('onRunStart', { ...event, input });
    const result: Result<unknown> = end.error ? { ok: false, error: end.error } : { ok: true, value: output };
    this.hooks.call('onRunEnd', { ...event, durationMs, result, usage: end.usage });
    const attributes = genAi.usageAttributes(end.usage?.total);
    this.guarded(() => this.spans?.record(genAi.runSpan(event, { input, output }), { attributes }, milestone));
  }

  private open(description: genAi.SpanDescription): OpenSpan {
    const span = this.guarded(() => this.spans?.open(description, this.parents.get(Context.current())));
    return {
      within: (work) => (span ? span.within(work) : work()),
      end: (facts, error) => this.guarded(() => span?.end(facts, error)),
    };
  }

  /** A span processor that throws must not cost a call that was paid for. */
  private guarded<T>(work: () => T): T | undefined {
    try {
      return work();
    } catch (error) {
      this.logger.warn('A span could not be recorded.', { error });
      return undefined;
    }
  }
}
