import { ApplicationFailure, Context } from '@temporalio/activity';
import { failed } from '../core/failure.js';
import { jsonBytes } from '../core/json.js';
import { outcomeUnknown } from '../core/tool.js';
import type { ToolInput, ToolOutput } from '../format/calls.js';
import { hashArguments, type Outcome } from '../format/ledger.js';
import { MAX_EXTERNAL_RESULT_BYTES, MAX_REPORT_BYTES } from '../format/limits.js';
import { outcomeOfAllAttempts } from './attempts.js';
import { currentRun, runInfo, toolContext, type ToolSupplies } from './current-activity.js';
import { executeTool, needsApproval, type RunnableTool } from './execute-tool.js';
import type { HistoryGuard } from './history-guard.js';
import type { LateResults } from './late-results.js';
import type { PromptCache } from './prompt-cache.js';
import { resetSegments } from './resets.js';

const SAME_MOMENT_MS = 1_000;

export interface ToolHost {
  readonly prompts: PromptCache;
  readonly supplies: ToolSupplies;
  readonly guard: HistoryGuard;
  readonly late: LateResults;
  /** Large payloads go to Temporal's external storage, and take no room in the history. */
  readonly externalStorage: boolean;
}

async function withheld(tool: RunnableTool, input: ToolInput): Promise<ToolOutput | undefined> {
  const { args, node } = input;
  const needed = await needsApproval(tool, args, runInfo(input));
  if (needed.ok && !needed.value) return undefined;
  const message = `"${tool.name}" was not run: the code has changed its arguments since they were checked for approval. To ask about the new ones, resume with --from ${node}.`;
  return { ...failed('CodeChanged', message), unapproved: true };
}

/** Why a write must not begin, whatever its workflow decided. */
function refusalOf(tool: RunnableTool, input: ToolInput): ToolOutput | undefined {
  const { info } = Context.current();
  // A reset dispatches again what was scheduled before its point, and asks no workflow. The call may have run since.
  const { runId } = currentRun();
  const isOutdated =
    input.knows === undefined ? resetSegments(input).length > 0 : runId !== input.run.original && runId !== input.knows;
  if (isOutdated)
    return {
      ...failed('Cancelled', 'The run went back, so its ledger decides about this call again.'),
      outcome: 'outdated',
    };
  // Temporal's activity pause starts another attempt, whatever the retry policy says. So does its activity reset, which
  // also counts from 1 again, and then only the time at which the attempt was scheduled tells.
  const isAgain =
    info.attempt > 1 || info.currentAttemptScheduledTimestampMs > info.scheduledTimestampMs + SAME_MOMENT_MS;
  if (!isAgain || (tool.effect !== 'once' && input.effect !== 'once')) return undefined;
  return { ...outcomeUnknown(tool.name, 'Temporal has started it a second time'), outcome: 'cutOff' };
}

export function toolActivity(tool: RunnableTool, host: ToolHost): (input: ToolInput) => Promise<ToolOutput> {
  async function execute(input: ToolInput): Promise<ToolOutput & { outcome: Outcome }> {
    const maxBytes = host.externalStorage && !tool.local ? MAX_EXTERNAL_RESULT_BYTES : undefined;
    const execution = await host.late.orElse(input, () =>
      executeTool(
        { ...tool, forModel: input.forModel },
        input.args,
        toolContext(input, input.key, host.supplies),
        maxBytes,
      ),
    );
    const { result, retry } = execution;
    const outcome = outcomeOfAllAttempts(execution);
    if (result.ok) host.prompts.learn(result.value);
    else if (retry) throw ApplicationFailure.retryable(result.error.message, result.error.code);
    return { ...(host.externalStorage || tool.local ? result : await host.guard.admit(tool.name, result)), outcome };
  }

  return async (input) => {
    const { key, args, effect, unchecked } = input;
    const refusal = (effect !== 'read' && refusalOf(tool, input)) || (unchecked && (await withheld(tool, input)));
    if (refusal) return refusal;
    const { outcome, ...result } = await execute(input);
    if (effect === 'read') return result;
    const needsArguments = (tool.undoes ?? tool.verifies ?? tool.seesEarlier) && jsonBytes(args) <= MAX_REPORT_BYTES;
    const ran = { key, hash: hashArguments(args), ...(needsArguments && { args }) };
    return { ...result, ran, ...(!result.ok && { outcome }) };
  };
}
