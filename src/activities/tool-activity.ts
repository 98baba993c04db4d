import { ApplicationFailure, Context } from '@temporalio/activity';
import { failed } from '../core/failure.js';
import type { ToolDependencies } from '../core/tool.js';
import type { ToolInput, ToolOutput } from '../format/calls.js';
import { MAX_EXTERNAL_RESULT_BYTES } from '../format/limits.js';
import { heartbeating } from './current-activity.js';
import { executeTool, needsApproval, type RunnableTool } from './execute-tool.js';
import type { HistoryGuard } from './history-guard.js';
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
