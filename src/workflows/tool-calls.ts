import { ActivityCancellationType, isCancellation, rootCause, sleep, type ActivityOptions } from '@temporalio/workflow';
import { AgentError, errorOf, failed, messageOf, type Result } from '../core/failure.js';
import { jsonBytes, type Awaitable, type Json } from '../core/json.js';
import { formatBytes } from '../core/text.js';
import { outcomeUnknown } from '../core/tool.js';
import { decodeResult } from '../core/values.js';
import { resultIn, type ToolInput, type ToolOutput } from '../format/calls.js';
import { toolNotDeployed, unfinishedToolCall } from '../format/failures.js';
import { FLAG } from '../format/flags.js';
import { neverExecuted, outcomeIn } from '../format/ledger.js';
import { DEPLOY_PATIENCE_MS, MAX_PAYLOAD_BYTES } from '../format/limits.js';
import type { ModelRequestWriter } from '../format/model-request-writer.js';
import type { ActivityTool } from '../graph/tool.js';
import type { CallSite, WriteWatcher } from '../interpreter/effects.js';
import { decide } from './decide.js';
import type { Dispatcher } from './dispatcher.js';
import { currentCancellation, explainOrRethrow } from './failures.js';
import { HEARTBEAT_TIMEOUT_MS, ONCE_HEARTBEAT_TIMEOUT_MS } from './heartbeat-timeout.js';

/** Attempts that lost workers may use up, beside those that a tool asks for. */
const ATTEMPTS_AFTER_CRASHES = 10;
/** The worker enforces a tool's timeout. The server's is for a worker that cannot, and leaves room for a held thread. */
export const TIMEOUT_SLACK_MS: number = 4 * Math.max(ONCE_HEARTBEAT_TIMEOUT_MS, 10_000);

const FIRST_RETRY_MS = 100;
const LAST_RETRY_MS = 2_000;

function activityOptions(
  { effect, timeoutMs, retries }: ActivityTool,
  awaitOnCancel = false,
): Required<Pick<ActivityOptions, 'startToCloseTimeout' | 'retry' | 'cancellationType'>> {
  const once = effect === 'once';
  return {
    startToCloseTimeout: timeoutMs + TIMEOUT_SLACK_MS,
    retry: {
      initialInterval: '500ms',
      maximumInterval: '1 minute',
      maximumAttempts: once ? 1 : retries + ATTEMPTS_AFTER_CRASHES,
    },
    // What a cancelled `once` call did must still reach the history.
    cancellationType:
      once || awaitOnCancel
        ? ActivityCancellationType.WAIT_CANCELLATION_COMPLETED
        : ActivityCancellationType.TRY_CANCEL,
  };
}

/** Why a call cannot be sent to a worker, if it cannot. */
export function unsendable(tool: ActivityTool, args: Json): Result<never> | undefined {
  if (tool.implementation) {
    return failed(
      'InvalidApp',
      `Tool "${tool.name}" is declared in workflow code. Move it to tools.ts, a *.tools.ts file or tools/, and export it.`,
    );
  }
  const bytes = jsonBytes(args);
  if (bytes <= MAX_PAYLOAD_BYTES) return undefined;
  return failed(
    'PayloadTooLarge',
    `The arguments of "${tool.name}" are ${formatBytes(bytes)}, and the limit is ${formatBytes(MAX_PAYLOAD_BYTES)}. Pass a reference to the data.`,
  );
}

export class ToolCalls {
  constructor(
    private readonly dispatcher: Dispatcher,
    private readonly writer: ModelRequestWriter,
    private readonly isUnchecked: (callId: string) => boolean,
    private readonly format: number,
  ) {}

  private schedule(
    site: CallSite,
    tool: ActivityTool,
    args: Json,
    write: WriteWatcher | undefined,
    round: number,
  ): Promise<ToolOutput> {
    const unchecked = this.isUnchecked(site.id);
    const { effect, forModel } = tool;
    const fields = { args, effect, key: site.key, knows: write?.knows, forModel, ...(unchecked && { unchecked }) };
    const options = { ...activityOptions(tool, write?.awaitOnCancel), summary: tool.name };
    // A task that fails loses its local calls, and a saga must know of each write to undo it.
    if (tool.local && !write?.awaitOnCancel)
      return this.dispatcher.localActivity<ToolInput, ToolOutput>(tool.name, site, fields, options);
    const heartbeatTimeout = tool.effect === 'once' ? ONCE_HEARTBEAT_TIMEOUT_MS : HEARTBEAT_TIMEOUT_MS;
    return this.dispatcher.activity<ToolInput, ToolOutput>(
      tool.name,
      round === 0 ? site : { ...site, id: `${site.id}~${round}` },
      fields,
      { ...options, heartbeatTimeout },
    );
  }

  async call(
    site: CallSite,
    tool: ActivityTool,
    args: Json,
    write?: WriteWatcher,
    { since, round }: { since: number; round: number } = { since: Date.now(), round: 0 },
  ): Promise<Result<unknown>> {
    const refused = unsendable(tool, args);
    if (refused) return write?.ended({ outcome: 'notStarted', result: refused }) ?? refused;
    let output: ToolOutput;
    try {
      output = await this.schedule(site, tool, args, write, round);
    } catch (error) {
      const isNew = tool.effect === 'once' && neverExecuted((error as Error).cause) && !currentCancellation();
      const mayWait = isNew && Date.now() - since < DEPLOY_PATIENCE_MS;
      if (!isNew || !decide(FLAG.awaitsTool(`${site.id} ${round}`), mayWait))
        return this.unfinished(tool, error, write, isNew && round > 0);
      // In a rolling deploy, another worker may have the tool.
      await sleep(Math.min(FIRST_RETRY_MS * (round + 1), LAST_RETRY_MS)).catch(() => undefined);
      if (currentCancellation()) return this.unfinished(tool, error, write, true);
      return this.call(site, tool, args, write, { since, round: round + 1 });
    }

    if (output.ok) this.writer.noteValue(output.value);
    const result = resultIn(output);
    const later = write?.ended({ outcome: outcomeIn(output, tool.name), result, ran: output.ran });
    if (later) return later;
    if (!result.ok && (output.unapproved || result.error.code === 'HistoryTooLarge')) throw errorOf(result.error);
    return decodeResult(result);
  }

  private unfinished(
    { name, effect }: ActivityTool,
    error: unknown,
    write: WriteWatcher | undefined,
    hasWaited: boolean,
  ): Awaitable<Result<unknown>> {
    const isCancelled = currentCancellation() !== undefined;
    let result = unfinishedToolCall(name, effect, rootCause(error) ?? messageOf(error));
    if (hasWaited) result = toolNotDeployed(name);
    else if (isCancelled) result = outcomeUnknown(name, 'it was cancelled');
    // A worker that has begun a `once` call answers a cancel with a result. One of release 1 did not.
    const wasWithdrawn = this.format >= 2 && isCancellation(error);
    const neverBegan =
      error instanceof AgentError || (effect === 'once' && (wasWithdrawn || neverExecuted((error as Error).cause)));
    const later = write?.ended({ outcome: neverBegan ? 'notStarted' : 'cutOff', result });
    if (error instanceof AgentError) throw error;
    if (later) return later;
    // A conversation goes on after an interrupt, and its model must not take a `once` call as never made.
    if (!isCancelled || effect !== 'once') explainOrRethrow(error);
    return result;
  }
}
