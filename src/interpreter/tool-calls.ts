import { awaitableLater, isPending } from '../core/awaitable.js';
import { optionalMilliseconds } from '../core/duration.js';
import { AgentError, failed, failureOf, isRecoverable, messageOf, type Result } from '../core/failure.js';
import { fromJson } from '../core/from-json.js';
import { hashJson } from '../core/hash.js';
import type { Json } from '../core/json.js';
import { validate } from '../core/schema.js';
import { shorten, suggestion } from '../core/text.js';
import { copyValue, decodeValue, encodePayload } from '../core/values.js';
import { FLAG } from '../format/flags.js';
import type { Context, ExecuteToolsOptions, ToolCallOptions } from '../graph/context.js';
import type { ToolDefinition, WorkflowTool } from '../graph/tool.js';
import type { ToolCall, ToolResult } from '../prompt/messages.js';
import { answerers } from './decisions.js';
import type { Approval } from './effects.js';
import { newEntry, Write, type WriteCall } from './ledger/write.js';
import { aside, type Place } from './place.js';
import { runTogether } from './together.js';
import type { Visit } from './visit.js';

/** A call that has its id, and its approval under way. */
interface ReadyCall extends Approval {
  readonly execute: (args: Json) => Promise<Result<unknown>>;
  /** Whether an approver replaced the arguments with these. */
  readonly edited?: (approved: Json) => boolean;
  /** It may change something, so it keeps its place in a reply. */
  readonly mayWrite?: boolean;
  /** Takes it off the calls that approval rules see as about to run. */
  readonly withdraw?: () => void;
}

function settled(decision: Result<Json>): Approval {
  return { waiting: false, decision: Promise.resolve(decision) };
}

function refused(message: string): ReadyCall {
  const refusal = failed('InvalidToolCall', message);
  return { ...settled(refusal), execute: () => Promise.resolve(refusal) };
}

/** The tool calls of one visit. */
export class ToolCaller {
  constructor(
    private readonly visit: Visit,
    private readonly place: Place,
    private readonly contextAt: (place: Place) => Context,
  ) {}

  async call(tool: ToolDefinition, args: unknown, options: ToolCallOptions): Promise<Result<unknown>> {
    const { decision, execute, decidedBy, withdraw } = await this.prepare(tool, { args }, options);
    try {
      const decided = await decision;
      const result = decided.ok ? await execute(decided.value) : decided;
      this.place.run.throwIfCancelled();
      answerers.set(result, decidedBy?.());
      return result;
    } finally {
      withdraw?.();
    }
  }

  /**
   * A call that waits for a person lets reads go ahead, and takes its turn when it is decided. Writes stay behind it:
   * the receipt must not be mailed before the refund is approved.
   */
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
      const keepsOrder = !options.parallel && run.settings.format >= 2;
      const answers: Promise<ToolResult>[] = calls.map(async ({ id, name }, index) => {
        const ready = await allPrepared;
        const { waiting, decision, execute, edited, mayWrite, withdraw } = ready[index] as ReadyCall;
        const note = (result: Result<unknown>): ToolResult => {
          const answered = { callId: id, name, result };
          log.pendingResults = [...log.pendingResults, copyValue(answered, 'A tool result')];
          return answered;
        };
        const runCall = async (): Promise<Result<unknown>> => {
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
        };
        try {
          if (waiting) await decision;
          const isBehindApproval = keepsOrder && mayWrite && ready.slice(0, index).some((before) => before.waiting);
          if (isBehindApproval) await Promise.all(answers.slice(0, index));
          return note(await inTurn(runCall));
        } finally {
          withdraw?.();
        }
      });
      return answers;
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
    this.contextAt(this.place).llm.rewritePrompt((prompt) => {
      const reply = prompt.findLast((message) => message.role === 'assistant');
      if (!reply?.toolCalls.some(isCall)) return prompt;
      const toolCalls = reply.toolCalls.map((call) => (isCall(call) ? { ...call, args: decodeValue(args) } : call));
      return prompt.map((message) => (message === reply ? { ...reply, toolCalls } : message));
    });
  }

  private async prepareModelCall(call: ToolCall, options: ToolCallOptions): Promise<ReadyCall> {
    const offered = this.place.session.settings.tools;
    const tool = offered.find(({ name }) => name === call.name);
    const lacksTool = this.place.run.effects.decide(
      FLAG.lacksTool(`${this.visit.id} ${this.visit.count(':offered')}`),
      !tool,
    );
    if (!tool || lacksTool) {
      const names = offered.map(({ name }) => name).filter((name) => name !== call.name);
      const choice = names.length === 0 ? 'No tools are available.' : `The tools are: ${names.join(', ')}.`;
      return refused(`There is no tool "${shorten(call.name, 100)}" here.${suggestion(call.name, names)} ${choice}`);
    }
    if (call.malformedArgs !== undefined) {
      return refused(`The arguments were cut off or are not valid JSON, so "${call.name}" was not run. Call it again.`);
    }
    const hasModelView = tool.kind === 'activity' && tool.hasModelView && this.place.run.settings.format >= 2;
    return this.prepare(hasModelView ? { ...tool, forModel: true } : tool, call, options, true);
  }

  private async prepare(
    tool: ToolDefinition,
    call: { id?: string; args: unknown },
    options: ToolCallOptions,
    byModel = this.place.byModel === true,
  ): Promise<ReadyCall> {
    const { run } = this.place;
    run.throwIfCancelled();
    const id = this.visit.nextCallId();
    const args = encodePayload(call.args, `The arguments of "${tool.name}"`);
    if (tool.kind === 'workflow') {
      return {
        ...settled({ ok: true, value: args }),
        mayWrite: true,
        execute: () => this.runInWorkflow(tool, decodeValue(args), byModel),
      };
    }
    const turn = run.effects.beforeCall();
    if (turn) await turn;
    const mayWrite = tool.effect !== 'read';
    const instead = mayWrite && run.turns.insteadOf(tool.name, args);
    if (instead) return { ...settled({ ok: true, value: args }), execute: () => Promise.resolve(instead) };
    // The user sees the calls of any node, also of one whose text is for the graph.
    const audience = this.place.audience === 'server' ? 'server' : undefined;
    const execute = (approved: Json, gate?: Pick<WriteCall, 'approvedBy' | 'intent'>): Promise<Result<unknown>> => {
      run.throwIfCancelled();
      const site = run.site(this.visit, id, [tool.name, approved], audience);
      if (mayWrite) return new Write({ site, tool, args: approved, byModel, ...gate }, this.visit, this.place).start();
      for (const observer of run.effects.observers) observer.toolCalled?.(site, tool.name, approved);
      return run.effects.callTool(site, tool, approved);
    };
    if (!tool.gated) return { ...settled({ ok: true, value: args }), mayWrite, execute };

    const site = run.site(this.visit, run.requestId(id, [tool.name, args]), ['approve', tool.name, args]);
    const timeoutMs = optionalMilliseconds(options.approvalTimeout, 'approvalTimeout') ?? tool.approvalTimeoutMs;
    const intent = site.key;
    const withdraw = (): void => run.ledger.withdraw(intent);
    let earlier = mayWrite
      ? run.ledger.intend(newEntry({ site, tool, args }, this.visit), id, tool.seesEarlier === true)
      : null;
    let approval: Approval;
    try {
      if (isPending(earlier)) earlier = await earlier;
      const asked = { id: call.id ?? id, name: tool.name, args };
      approval = await run.effects.requestApproval(
        site,
        tool,
        asked,
        timeoutMs,
        (tool.seesEarlier && earlier) || undefined,
      );
    } catch (error) {
      withdraw();
      throw error;
    }
    // It is awaited once the reply's other calls are prepared, and may be rejected before that.
    void awaitableLater(approval.decision);
    return {
      ...approval,
      mayWrite,
      withdraw,
      execute: (approved) => execute(approved, { intent, approvedBy: approval.decidedBy?.() }),
      edited: (approved) => hashJson(approved) !== hashJson(args),
    };
  }

  private async runInWorkflow(tool: WorkflowTool, args: unknown, byModel: boolean): Promise<Result<unknown>> {
    const { run } = this.place;
    run.throwIfCancelled();
    try {
      // Release 1 refused a date in text, and its history goes on from that refusal.
      const input = byModel && run.settings.format >= 2 ? fromJson(tool.input) : tool.input;
      const parsed = await validate(input, args, 'InvalidToolCall', `Invalid arguments for "${tool.name}"`);
      if (!parsed.ok) return parsed;
      const value = await tool.execute(parsed.value as never, this.contextAt({ ...aside(this.place), byModel }));
      return { ok: true, value: copyValue(value, `The result of "${tool.name}"`) };
    } catch (error) {
      run.throwIfCancelled();
      if (!(error instanceof AgentError)) return failed('ToolFailed', messageOf(error));
      if (!isRecoverable(error)) throw error;
      return { ok: false, error: failureOf(error) };
    }
  }
}
