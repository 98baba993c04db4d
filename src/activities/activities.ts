import type { ToolDependencies } from '../core/tool.js';
import { ACTIVITY } from '../format/names.js';
import type { ModelGateway } from '../models/gateway.js';
import type { RunnableTool } from './execute-tool.js';
import { modelActivity } from './model-activity.js';
import { PromptCache } from './prompt-cache.js';
import { checkEditActivity, requestActivity } from './request-activities.js';
import { extensionActivity, Reuse } from './reuse.js';
import { loadStateActivity } from './state-activities.js';
import { HistoryGuard, toolActivity } from './tool-activity.js';

export interface ActivityHost {
  readonly gateway: ModelGateway;
  readonly tools: ReadonlyMap<string, RunnableTool>;
  readonly dependencies: ToolDependencies;
  readonly promptCacheBytes?: number;
  /** Temporal's external storage takes large payloads out of the history. */
  readonly externalStorage: boolean;
}

/** Every activity of one worker, by type. */
export function createActivities({
  gateway,
  tools,
  dependencies,
  promptCacheBytes,
  externalStorage,
}: ActivityHost): Record<string, (input: never) => Promise<unknown>> {
  const prompts = new PromptCache(promptCacheBytes);
  const toolHost = { prompts, dependencies, externalStorage, guard: new HistoryGuard() };
  const reuse = new Reuse((stored) => prompts.learn(stored));
  return {
    ...Object.fromEntries([...tools].map(([name, tool]) => [name, reuse.tool(tool, toolActivity(tool, toolHost))])),
    [ACTIVITY.model]: reuse.model(modelActivity(gateway, prompts)),
    [ACTIVITY.request]: reuse.request(requestActivity(tools)),
    [ACTIVITY.checkEdit]: checkEditActivity(tools),
    [ACTIVITY.extension]: extensionActivity,
    [ACTIVITY.loadState]: loadStateActivity(),
    // Scheduling it writes a chunk of state into the history, as its input, where `loadState` finds it.
    [ACTIVITY.saveState]: () => Promise.resolve(),
  };
}
