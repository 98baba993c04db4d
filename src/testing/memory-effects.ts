// Effects with no server: models and tools are called directly, and people are played by the test.
import {
  executeTool,
  hadNoEffect,
  needsApproval,
  parseArguments,
  type Execution,
  type RunnableTool,
} from '../activities/execute-tool.js';
import { modelFailureOf } from '../activities/model-activity.js';
import { undoerOf, undoKey, verifierOf } from '../activities/tool-recovery.js';
import type { RunOptions } from '../client/run-options.js';
import { AgentError, failed, failureOf, unwrap, type Result } from '../core/failure.js';
import type { Files } from '../core/files.js';
import type { Awaitable, Json } from '../core/json.js';
import { preview } from '../core/text.js';
import { outcomeUnknown, type RunInfo, type ToolContext, type ToolDependencies } from '../core/tool.js';
import type { Usage } from '../core/usage.js';
import { decodeResult } from '../core/values.js';
import type { JournalEvent } from '../format/journal.js';
import { findingIn, type StoredEntry } from '../format/ledger.js';
import { EVENT_LIFE_MS } from '../format/limits.js';
import type { EventAddress, Publication } from '../format/mailbox.js';
import { shownRequest, type Decision, type HumanRequest } from '../format/people.js';
import type { ActivityTool } from '../graph/tool.js';
import type { Topic } from '../graph/topic.js';
import {
  answeredValue,
  approvalRequest,
  approvedArguments,
  checkDecision,
  noMessage,
  questionRequest,
} from '../interpreter/decisions.js';
import type { Effects, ParentLink } from '../interpreter/effects.js';
import { scopeEffects } from '../memory/stage.js';
import type { ModelGateway } from '../models/gateway.js';
import type { MemoryScheduler } from '../memory/scheduler.js';

/** Functions that run in place of tools' `execute`, by tool name. Validation and approval stay. */
// eslint-disable-next-line @typescript-eslint/no-explicit-any -- each function has its own tool's arguments
export type ToolOverrides = Readonly<Record<string, (args: any, ctx: ToolContext) => unknown>>;

export function overridden(tool: RunnableTool, overrides: ToolOverrides = {}): RunnableTool {
  const execute = Object.hasOwn(overrides, tool.name) ? overrides[tool.name] : undefined;
  return execute ? { ...tool, implementation: { ...tool.implementation, execute, modelView: undefined } } : tool;
}

/** The key that spells a tool's name another way, as its variable `payOut` does for `pay_out`. */
function misspeltOverride(name: string, overrides: ToolOverrides = {}): string | undefined {
  if (Object.hasOwn(overrides, name)) return undefined;
  const letters = (text: string): string => text.toLowerCase().replace(/[_-]/g, '');
  return Object.keys(overrides).find((key) => letters(key) === letters(name));
}

/** An outside event in a test. `key` defaults to the run's id. */
export interface PlayedEvent {
  topic: Topic<unknown> | string;
  value: unknown;
  key?: string;
}

/** What stands in for the world in a run without a server. */
export interface InMemoryOptions extends Pick<RunOptions, 'id' | 'caller' | 'labels' | 'storage' | 'attachments'> {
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
  /** Published before the run starts, in order. When `waitFor` finds none, it times out. */
  events?: readonly PlayedEvent[];
  /** The store of `ctx.files` and of attachments. The default is an empty one in memory. */
  files?: Files;
  /** Save the run as JSON and restore it wherever continue-as-new could. */
  alwaysContinueAsNew?: boolean;
}

export interface MemoryLedger {
  /** The tools that the run and its sub-agents have called. Another test's tool may have the same name. */
  readonly tools: Map<string, RunnableTool & ActivityTool>;
  readonly parent?: ParentLink;
}

/** What a run shares with its sub-agents. */
export interface MemoryWorld extends InMemoryOptions {
  readonly files: Files;
  /** The events that nobody has taken. */
  readonly mail: (EventAddress & Publication)[];
  /** Mistakes in the test itself. They fail it, even if the graph handles the failure. */
  readonly mistakes: AgentError[];
}

export function memoryEffects(
  options: MemoryWorld,
  info: () => RunInfo,
  scheduler: MemoryScheduler,
  journal: (event: JournalEvent) => void,
  callAgent: Effects['callAgent'],
  ledger: MemoryLedger,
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

  /** With its retries, and no wait between them. */
  function execute(tool: RunnableTool, args: Json, idempotencyKey: string, awaitOnCancel = false): Promise<Execution> {
    const dependencies = options.dependencies ?? ({} as ToolDependencies);
    return scheduler.call(
      async (signal) => {
        let mayHaveHappened = false;
        for (let attempt = 1; ; attempt++) {
          const execution = await executeTool(tool, args, {
            ...info(),
            idempotencyKey,
            attempt,
            signal,
            dependencies,
            files: options.files,
          });
          const outcome = mayHaveHappened && hadNoEffect(execution) ? 'threw' : execution.outcome;
          if (!execution.retry) return { ...execution, outcome };
          mayHaveHappened ||= !hadNoEffect(execution);
        }
      },
      awaitOnCancel || tool.effect === 'once',
    );
  }

  /** With no list of the app's tools, a wrong key shows only now. A write that the test meant to replace must not run. */
  function standInFor(tool: RunnableTool): RunnableTool {
    const key = tool.effect === 'read' ? undefined : misspeltOverride(tool.name, options.tools);
    if (key === undefined) return overridden(tool, options.tools);
    const message = `The option "tools" has "${key}", but the tool's name is "${tool.name}", so it was not run. Use that name as the key.`;
    const mistake = new AgentError('InvalidApp', message, { retryable: false });
    options.mistakes.push(mistake);
    return overridden(tool, { [tool.name]: () => Promise.reject(mistake) });
  }

  const toolOf = (entry: StoredEntry): RunnableTool => ledger.tools.get(entry.tool) as RunnableTool;

  return {
    ...scopeEffects(scheduler),
    ledger: {
      parent: ledger.parent,
      toolNamed: (name) => ledger.tools.get(name),
      // No run in memory goes back, so what is recalled is a refusal, which comes with its result.
      recall: (_site, _tool, _args, { result }) => Promise.resolve(result as Result<never>),
      verify: (_site, entry) =>
        scheduler.awaited(
          async () => findingIn((await execute(verifierOf(toolOf(entry)), entry.args ?? null, entry.id)).result),
          true,
        ),
      undo: (_site, entry) =>
        execute(
          undoerOf(toolOf(entry), entry.result?.ok ? entry.result.value : null),
          entry.args ?? null,
          undoKey(entry.id),
        ),
      recordUndone: () => Promise.resolve(),
    },
    journal,
    callAgent,
    sleep: (_site, milliseconds) => scheduler.sleep(milliseconds),
    awaitDeadline: (milliseconds) => scheduler.sleep(milliseconds),
    wantsToSuspend: () => options.alwaysContinueAsNew === true,

    callModel: ({ node }, { transcript, ...request }, { lost }, onDelta = () => undefined) =>
      scheduler.call(async (signal) => {
        if (!options.model)
          return failed('ModelFailed', 'The run asks a model. Give runInMemory one: { model: scriptedModel([…]) }.');
        const onLost = (usage?: Usage): void => usage && lost(usage);
        try {
          const attempt = { attempt: 1, node, signal, onDelta, onLost };
          const value = await options.model.complete({ ...request, messages: transcript.messages }, attempt);
          if (signal.aborted) onLost(value.usage);
          return { ok: true, value };
        } catch (error) {
          const failure = modelFailureOf(error);
          if (signal.aborted) onLost(failure.usage);
          return { ok: false, error: failureOf(failure), usage: failure.usage };
        }
      }),

    async callTool({ key }, tool, args, write) {
      ledger.tools.set(tool.name, tool as RunnableTool & ActivityTool);
      let execution: Execution;
      try {
        execution = await execute(standInFor(tool as RunnableTool), args, key, write?.awaitOnCancel);
      } catch (cancellation) {
        // A `once` tool that has begun gives a result, even when it is cancelled.
        const outcome = tool.effect === 'once' ? 'notStarted' : 'cutOff';
        await write?.ended({ outcome, result: outcomeUnknown(tool.name, 'it was cancelled') });
        throw cancellation;
      }
      return write?.ended(execution) ?? decodeResult(execution.result);
    },

    async requestApproval(site, tool, call, timeoutMs, earlier) {
      const needed = await scheduler.call(() => needsApproval(tool as RunnableTool, call.args, info(), earlier));
      if (!needed.ok || !needed.value)
        return { waiting: false, decision: Promise.resolve(needed.ok ? { ok: true, value: call.args } : needed) };
      let by: string | undefined;
      const decision = decide(shownRequest(approvalRequest(site, tool, call)), timeoutMs).then(async (decided) => {
        by = decided?.by;
        const args = approvedArguments(tool.name, call.args, decided);
        if (args.ok) unwrap(await parseArguments(tool as RunnableTool, args.value));
        return args;
      });
      return { waiting: true, decision, decidedBy: () => by };
    },

    async ask(site, question) {
      const decision = await decide(shownRequest(questionRequest(site, question)), question.timeoutMs);
      return { result: answeredValue(question.answer, decision), by: decision?.by };
    },

    async nextEvent(_site, wait) {
      const { topic, key } = wait.address;
      function take(): Publication | undefined {
        const index = options.mail.findIndex((event) => event.topic === topic && event.key === key);
        const [event] = index < 0 ? [] : options.mail.splice(index, 1);
        return event && wait.problemWith(event.value) !== undefined ? take() : event;
      }
      // Another branch may publish it meanwhile.
      return (
        take() ??
        (await scheduler.sleep(wait.timeoutMs ?? EVENT_LIFE_MS).then(take)) ??
        (wait.timeoutMs === undefined
          ? waitOut(`an event of ${preview(topic)} under the key ${preview(key)}`, 'events')
          : undefined)
      );
    },

    publish: (_site, address, event) => Promise.resolve(void options.mail.push({ ...address, ...event })),

    async nextMessage(_site, timeoutMs) {
      const value = messages.shift() ?? (await waitOut('a message', 'messages', timeoutMs));
      return value ? { ok: true, value } : noMessage(timeoutMs);
    },
  };
}
