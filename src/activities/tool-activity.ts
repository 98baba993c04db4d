import { ApplicationFailure, Context } from '@temporalio/activity';
import { LRUCache } from 'lru-cache';
import { failed, type Result } from '../core/failure.js';
import { jsonBytes, type Json } from '../core/json.js';
import { formatBytes } from '../core/text.js';
import type { ToolDependencies } from '../core/tool.js';
import type { ToolInput, ToolOutput } from '../format/calls.js';
import { MAX_EXTERNAL_RESULT_BYTES, MAX_HISTORY_BYTES, RESERVED_RESULT_BYTES } from '../format/limits.js';
import { currentRun, currentRunHandle, heartbeating } from './current-activity.js';
import { executeTool, needsApproval, type RunnableTool } from './execute-tool.js';
import type { PromptCache } from './prompt-cache.js';

export interface ToolHost {
  readonly prompts: PromptCache;
  readonly dependencies: ToolDependencies;
  readonly guard: HistoryGuard;
  /** Large payloads go to Temporal's external storage, and take no room in the history. */
  readonly externalStorage: boolean;
}

async function withheld(tool: RunnableTool, { args, node }: ToolInput): Promise<ToolOutput | undefined> {
  const needed = await needsApproval(tool, args);
  if (needed.ok && !needed.value) return undefined;
  const message = `"${tool.name}" was not run: the code has changed its arguments since they were checked for approval. To ask about the new ones, resume with --from ${node}.`;
  return { ...failed('CodeChanged', message), unapproved: true };
}

export function toolActivity(tool: RunnableTool, host: ToolHost): (input: ToolInput) => Promise<ToolOutput> {
  return (input) =>
    heartbeating(async () => {
      const refusal = input.unchecked && (await withheld(tool, input));
      if (refusal) return refusal;
      const { info, cancellationSignal } = Context.current();
      const context = {
        idempotencyKey: input.key,
        attempt: info.attempt,
        signal: cancellationSignal,
        dependencies: host.dependencies,
      };
      const maxBytes = host.externalStorage && !tool.local ? MAX_EXTERNAL_RESULT_BYTES : undefined;
      const { result, retry } = await executeTool(tool, input.args, context, maxBytes);
      if (result.ok) host.prompts.learn(result.value);
      else if (retry) throw ApplicationFailure.retryable(result.error.message, result.error.code);
      return host.externalStorage || tool.local ? result : host.guard.admit(tool.name, result);
    });
}

// A workflow cannot know how large the results of its calls in flight will be, so the worker looks.

const TRACKED_RUNS = 10_000;

/** Keeps a wide fan-out with large results from taking a history past the size at which the server ends the run. */
export class HistoryGuard {
  /** The size of each run's history once the results that this worker has let through are in it. */
  private readonly promised = new LRUCache<string, number>({ max: TRACKED_RUNS });

  async admit(tool: string, result: Result<Json>): Promise<Result<Json>> {
    const bytes = jsonBytes(result);
    if (bytes <= RESERVED_RESULT_BYTES) return result;
    const { runId } = currentRun();
    // The tool has run, so a server that does not answer must not cost its result.
    const described = await currentRunHandle()
      .describe()
      .catch(() => undefined);
    const size = Math.max(described?.historySize ?? 0, this.promised.get(runId) ?? 0) + bytes;
    if (size > MAX_HISTORY_BYTES) {
      return failed(
        'HistoryTooLarge',
        `"${tool}" ran, but its result of ${formatBytes(bytes)} would take the history past ${formatBytes(MAX_HISTORY_BYTES)}. ` +
          'Make such calls in a parallelMap with a lower concurrency, or return references to the data.',
      );
    }
    this.promised.set(runId, size);
    return result;
  }
}
