// Effects with no server: models and tools are called directly, and people are played by the test.
import { executeTool, needsApproval, parseArguments, type RunnableTool } from '../activities/execute-tool.js';
import { modelFailureOf } from '../activities/model-activity.js';
import { AgentError, failed, failureOf, unwrap } from '../core/failure.js';
import type { Awaitable } from '../core/json.js';
import { outcomeUnknown, type ToolContext, type ToolDependencies } from '../core/tool.js';
import { decodeValue } from '../core/values.js';
import type { JournalEvent } from '../format/journal.js';
import type { Decision, HumanRequest } from '../format/people.js';
import { answeredValue, approvedArguments, checkDecision, questionRequest } from '../interpreter/decisions.js';
import type { Effects } from '../interpreter/effects.js';
import type { ModelGateway } from '../models/gateway.js';
import type { MemoryScheduler } from './memory-scheduler.js';

/** Functions that run in place of tools' `execute`, by tool name. Validation and approval stay. */
// eslint-disable-next-line @typescript-eslint/no-explicit-any -- each function has its own tool's arguments
export type ToolOverrides = Readonly<Record<string, (args: any, ctx: ToolContext) => unknown>>;

export function overridden(tool: RunnableTool, overrides: ToolOverrides = {}): RunnableTool {
  const execute = Object.hasOwn(overrides, tool.name) ? overrides[tool.name] : undefined;
  return execute ? { ...tool, implementation: { ...tool.implementation, execute } } : tool;
}

/** What stands in for the world in a run without a server. */
export interface InMemoryOptions {
  /** Answers for every model. */
  model?: ModelGateway;
  /**
   * The folder whose polder.config.ts has the models' prices. Without it, a run that has a `cost` budget looks
   * in the current folder.
   */
  app?: string;
  tools?: ToolOverrides;
  dependencies?: ToolDependencies;
  /** Plays the people who are asked. Returning nothing lets the request's deadline pass. */
  answer?: (request: HumanRequest) => Awaitable<Decision | undefined>;
  /** What `nextMessage` gives, in order. After the last it times out. */
  messages?: readonly string[];
  /** Save the run as JSON and restore it wherever continue-as-new could. */
  alwaysContinueAsNew?: boolean;
}

export function memoryEffects(
  options: InMemoryOptions,
  scheduler: MemoryScheduler,
  journal: (event: JournalEvent) => void,
  callAgent: Effects['callAgent'],
): Effects {
  const messages = (options.messages ?? []).map((text, index) => ({ id: `message-${index + 1}`, text }));

  /** A wait with no deadline would hang the test. */
  async function waitOut(what: string, option: string, timeoutMs?: number): Promise<undefined> {
    if (timeoutMs === undefined)
      throw new AgentError(
        'Aborted',
        `The run waits for ${what} with no deadline. Give runInMemory the option "${option}".`,
      );
    await scheduler.sleep(timeoutMs);
  }

  async function decide(request: HumanRequest, timeoutMs?: number): Promise<Decision | undefined> {
    const decision = await scheduler.call(async () => options.answer?.(request));
    if (decision && decision.action !== 'answer') unwrap(checkDecision(decision, request.kind));
    return decision ?? waitOut('a person', 'answer', timeoutMs);
  }

  return {
    observers: [],
    journal,
    callAgent,
    now: () => scheduler.now(),
    sleep: (_site, milliseconds) => scheduler.sleep(milliseconds),
    awaitDeadline: (milliseconds) => scheduler.sleep(milliseconds),
    cancellable: (work) => scheduler.cancellable(work),
    cancellation: () => scheduler.cancellation(),
    extension: () => Promise.resolve({}),
    beforeNode: () => undefined,
    beforeCall: () => undefined,
    isIdle: () => true,
    wantsToSuspend: () => options.alwaysContinueAsNew === true,

    callModel: ({ node }, { transcript, ...request }, onDelta = () => undefined) =>
      scheduler.call(async (signal) => {
        if (!options.model)
          return failed('ModelFailed', 'The run asks a model. Give runInMemory one: { model: scriptedModel([…]) }.');
        try {
          return {
            ok: true,
            value: await options.model.complete(
              { ...request, messages: transcript.messages },
              { attempt: 1, node, signal, onDelta },
            ),
          };
        } catch (error) {
          const failure = modelFailureOf(error);
          return { ok: false, error: failureOf(failure), usage: failure.usage };
        }
      }),

    callTool: ({ key }, tool, args) =>
      scheduler.call(async (signal) => {
        const runnable = overridden(tool as RunnableTool, options.tools);
        try {
          for (let attempt = 1; ; attempt++) {
            const { result, retry } = await executeTool(runnable, args, {
              idempotencyKey: key,
              attempt,
              signal,
              dependencies: options.dependencies ?? ({} as ToolDependencies),
            });
            if (!retry) return result.ok ? { ok: true, value: decodeValue(result.value) } : result;
          }
        } catch (cancellation) {
          if (tool.effect === 'once') return outcomeUnknown(tool.name, 'it was cancelled');
          throw cancellation;
        }
      }, tool.effect === 'once'),

    async requestApproval({ id, node }, tool, call, timeoutMs) {
      const needed = await scheduler.call(() => needsApproval(tool as RunnableTool, call.args));
      if (!needed.ok || !needed.value)
        return { waiting: false, decision: Promise.resolve(needed.ok ? { ok: true, value: call.args } : needed) };
      const decision = decide({ id, node, kind: 'approval', call }, timeoutMs).then(async (decided) => {
        const args = approvedArguments(tool.name, call.args, decided);
        if (args.ok) unwrap(await parseArguments(tool as RunnableTool, args.value));
        return args;
      });
      return { waiting: true, decision };
    },

    ask: async (site, question) =>
      answeredValue(question.answer, await decide(questionRequest(site, question), question.timeoutMs)),

    async nextMessage(_site, timeoutMs) {
      const value = messages.shift() ?? (await waitOut('a message', 'messages', timeoutMs));
      return value ? { ok: true, value } : failed('TimedOut', 'No message came in time.');
    },
  };
}
