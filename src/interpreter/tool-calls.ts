import { optionalMilliseconds } from '../core/duration.js';
import { AgentError, failed, failureOf, isRecoverable, messageOf, type Result } from '../core/failure.js';
import { hashJson } from '../core/hash.js';
import type { Json } from '../core/json.js';
import { validate } from '../core/schema.js';
import { shorten, suggestion } from '../core/text.js';
import { copyValue, decodeValue, encodePayload } from '../core/values.js';
import type { Context, ExecuteToolsOptions, ToolCallOptions } from '../graph/context.js';
import type { ToolDefinition, WorkflowTool } from '../graph/tool.js';
import type { ToolCall, ToolResult } from '../prompt/messages.js';
import type { Approval } from './effects.js';
import type { Place } from './place.js';
import { runTogether } from './together.js';
import type { Visit } from './visit.js';

/** A call that has its id, and its approval under way. */
interface ReadyCall extends Approval {
  readonly execute: (args: Json) => Promise<Result<unknown>>;
  /** Whether an approver replaced the arguments with these. */
  readonly edited?: (approved: Json) => boolean;
}

function settled(decision: Result<Json>): Approval {
  return { waiting: false, decision: Promise.resolve(decision) };
}

function refused(message: string): ReadyCall {
  const refusal = failed('InvalidToolCall', message);
  return { ...settled(refusal), execute: () => Promise.resolve(refusal) };
}

/** The id of a request to a person. A reset re-applies old answers, so it names what was asked. */
export function requestId(callId: string, subject: unknown): string {
  return `${callId}@${hashJson(subject).slice(0, 16)}`;
}

/** The tool calls of one visit. */
export class ToolCaller {
  constructor(
    private readonly visit: Visit,
    private readonly place: Place,
    private readonly ctx: Context,
  ) {}

  async call(tool: ToolDefinition, args: unknown, options: ToolCallOptions): Promise<Result<unknown>> {
    const { decision, execute } = await this.prepare(tool, { args }, options);
    const decided = await decision;
    const result = decided.ok ? await execute(decided.value) : decided;
    this.place.run.throwIfCancelled();
    return result;
  }

  /** Calls that wait for a person step aside, and take their turn when they are approved. */
  async executeAll(calls: readonly ToolCall[], options: ExecuteToolsOptions): Promise<ToolResult[]> {
    const { run, session } = this.place;
    const { log } = session;
    let queue: Promise<Result<unknown>> = Promise.resolve({ ok: true, value: undefined });
    const inTurn = (job: () => Promise<Result<unknown>>): Promise<Result<unknown>> => {
      if (options.parallel) return job();
      queue = queue.then(job);
      return queue;
    };

    const answerEach = (): Promise<ToolResult>[] => {
      const prepared = calls.map((call) => this.prepareModelCall(call, options));
      const allPrepared = Promise.all(prepared);
      return calls.map(async ({ id, name }, index) => {
        const { waiting, decision, execute, edited } = (await allPrepared)[index] as ReadyCall;
        if (waiting) await decision;
        const note = (result: Result<unknown>): ToolResult => {
          const answered = { callId: id, name, result };
          log.pendingResults = [...log.pendingResults, copyValue(answered, 'A tool result')];
          return answered;
        };
        const result = await inTurn(async () => {
          const decided = await decision;
          if (!decided.ok) return decided;
          run.throwIfCancelled();
          if (edited?.(decided.value)) this.showEdit(id, decided.value);
          try {
            return await execute(decided.value);
          } catch (error) {
            // A conversation goes on after an interrupt, and its model must not take the call as never made.
            if (run.effects.cancellation()) note(failed('OutcomeUnknown', 'The call was interrupted while it ran.'));
            throw error;
          }
        });
        return note(result);
      });
    };
    if (calls.length !== 1) return runTogether(run, answerEach);
    // A lone call has no sibling to cancel, and each promise is dear in the sandbox.
    const [only] = answerEach() as [Promise<ToolResult>];
    const answered = await only;
    run.throwIfCancelled();
    return [answered];
  }

  /** The model must not go on to tell of the arguments that it asked for, when others ran. */
  private showEdit(callId: string, args: Json): void {
    const isCall = ({ id }: ToolCall): boolean => id === callId;
    this.ctx.llm.rewritePrompt((prompt) => {
      const reply = prompt.findLast((message) => message.role === 'assistant');
      if (!reply?.toolCalls.some(isCall)) return prompt;
      const toolCalls = reply.toolCalls.map((call) => (isCall(call) ? { ...call, args: decodeValue(args) } : call));
      return prompt.map((message) => (message === reply ? { ...reply, toolCalls } : message));
    });
  }

  private async prepareModelCall(call: ToolCall, options: ToolCallOptions): Promise<ReadyCall> {
    const offered = this.place.session.settings.tools;
    const tool = offered.find(({ name }) => name === call.name);
    if (!tool) {
      const names = offered.map(({ name }) => name);
      const choice = names.length === 0 ? 'No tools are available.' : `The tools are: ${names.join(', ')}.`;
      return refused(`There is no tool "${shorten(call.name, 100)}" here.${suggestion(call.name, names)} ${choice}`);
    }
    if (call.malformedArgs !== undefined) {
      return refused(`The arguments were cut off or are not valid JSON, so "${call.name}" was not run. Call it again.`);
    }
    return this.prepare(tool, call, options);
  }

  private async prepare(
    tool: ToolDefinition,
    call: { id?: string; args: unknown },
    options: ToolCallOptions,
  ): Promise<ReadyCall> {
    const { run } = this.place;
    run.throwIfCancelled();
    const id = this.visit.nextCallId();
    const args = encodePayload(call.args, `The arguments of "${tool.name}"`);
    if (tool.kind === 'workflow') {
      return { ...settled({ ok: true, value: args }), execute: () => this.runInWorkflow(tool, decodeValue(args)) };
    }
    const turn = run.effects.beforeCall();
    if (turn) await turn;
    const execute = (approved: Json): Promise<Result<unknown>> => {
      run.throwIfCancelled();
      const site = run.site(this.visit, id, [tool.name, approved]);
      for (const observer of run.effects.observers) observer.toolCalled?.(site, tool.name, approved);
      return run.effects.callTool(site, tool, approved);
    };
    if (!tool.gated) return { ...settled({ ok: true, value: args }), execute };

    const site = run.site(this.visit, requestId(id, [tool.name, args]), ['approve', tool.name, args]);
    const timeoutMs = optionalMilliseconds(options.approvalTimeout, 'approvalTimeout') ?? tool.approvalTimeoutMs;
    const approval = await run.effects.requestApproval(
      site,
      tool,
      { id: call.id ?? id, name: tool.name, args },
      timeoutMs,
    );
    // It is awaited once the reply's other calls are prepared, and may be rejected before that.
    approval.decision.catch(() => undefined);
    return { ...approval, execute, edited: (approved) => hashJson(approved) !== hashJson(args) };
  }

  private async runInWorkflow(tool: WorkflowTool, args: unknown): Promise<Result<unknown>> {
    const { run } = this.place;
    run.throwIfCancelled();
    try {
      const parsed = await validate(tool.input, args, 'InvalidToolCall', `Invalid arguments for "${tool.name}"`);
      if (!parsed.ok) return parsed;
      const value = await tool.execute(parsed.value as never, this.ctx);
      return { ok: true, value: copyValue(value, `The result of "${tool.name}"`) };
    } catch (error) {
      run.throwIfCancelled();
      if (!(error instanceof AgentError)) return failed('ToolFailed', messageOf(error));
      if (!isRecoverable(error)) throw error;
      return { ok: false, error: failureOf(error) };
    }
  }
}
