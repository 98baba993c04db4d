import { ActivityCancellationType, type ActivityOptions } from '@temporalio/workflow';
import { AgentError, failed, type Result } from '../core/failure.js';
import { jsonBytes, type Json } from '../core/json.js';
import { formatBytes } from '../core/text.js';
import { outcomeUnknown } from '../core/tool.js';
import { decodeValue } from '../core/values.js';
import type { ToolInput, ToolOutput } from '../format/calls.js';
import { unfinishedToolCall } from '../format/failures.js';
import { HEARTBEAT_TIMEOUT_MS, MAX_PAYLOAD_BYTES } from '../format/limits.js';
import type { ModelRequestWriter } from '../format/model-request-writer.js';
import type { ActivityTool } from '../graph/tool.js';
import type { CallSite } from '../interpreter/effects.js';
import type { Dispatcher } from './dispatcher.js';
import { currentCancellation, explainOrRethrow } from './failures.js';

/** Attempts that lost workers may use up, beside those that a tool asks for. */
const ATTEMPTS_AFTER_CRASHES = 10;
/** The worker enforces a tool's timeout. The server's is for a worker that cannot. */
const TIMEOUT_SLACK_MS = 30_000;

function activityOptions({
  effect,
  timeoutMs,
  retries,
}: ActivityTool): Required<Pick<ActivityOptions, 'startToCloseTimeout' | 'retry' | 'cancellationType'>> {
  const once = effect === 'once';
  return {
    startToCloseTimeout: timeoutMs + TIMEOUT_SLACK_MS,
    retry: {
      initialInterval: '500ms',
      maximumInterval: '1 minute',
      maximumAttempts: once ? 1 : retries + ATTEMPTS_AFTER_CRASHES,
    },
    // What a cancelled `once` call did must still reach the history.
    cancellationType: once ? ActivityCancellationType.WAIT_CANCELLATION_COMPLETED : ActivityCancellationType.TRY_CANCEL,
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

function schedule(
  dispatcher: Dispatcher,
  site: CallSite,
  tool: ActivityTool,
  args: Json,
  unchecked: boolean,
): Promise<ToolOutput> {
  const { key } = site;
  const fields = { args, effect: tool.effect, key, ...(unchecked && { unchecked }) };
  const options = { ...activityOptions(tool), summary: tool.name };
  if (tool.local) return dispatcher.localActivity<ToolInput, ToolOutput>(tool.name, site, fields, options);
  const heartbeating = { ...options, heartbeatTimeout: HEARTBEAT_TIMEOUT_MS };
  return dispatcher.activity<ToolInput, ToolOutput>(tool.name, site, fields, heartbeating);
}

export async function callTool(
  dispatcher: Dispatcher,
  writer: ModelRequestWriter,
  site: CallSite,
  tool: ActivityTool,
  args: Json,
  unchecked: boolean,
): Promise<Result<unknown>> {
  const refused = unsendable(tool, args);
  if (refused) return refused;
  try {
    const output = await schedule(dispatcher, site, tool, args, unchecked);
    if (!output.ok && (output.unapproved || output.error.code === 'HistoryTooLarge'))
      throw new AgentError(output.error.code, output.error.message);
    if (!output.ok) return { ok: false, error: output.error };
    writer.noteValue(output.value);
    return { ok: true, value: decodeValue(output.value) };
  } catch (error) {
    if (error instanceof AgentError) throw error;
    // A conversation goes on after an interrupt, and its model must not take the call as never made.
    if (tool.effect === 'once' && currentCancellation()) return outcomeUnknown(tool.name, 'it was cancelled');
    return unfinishedToolCall(tool.name, tool.effect, explainOrRethrow(error).reason);
  }
}
