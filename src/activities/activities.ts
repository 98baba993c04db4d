import { hashText } from '../core/hash.js';
import type { SaveStateInput, ToolInput, ToolOutput } from '../format/calls.js';
import { ACTIVITY } from '../format/names.js';
import { hasLabelIndex } from '../host/label-index.js';
import type { OwnGateway } from '../models/gateway.js';
import { type ToolSupplies, currentClient } from './current-activity.js';
import { takeActivity, publishActivity } from './event-activities.js';
import type { RunnableTool } from './execute-tool.js';
import { loggingRejections } from './floating-rejections.js';
import { type Relief, heartbeating } from './heartbeats.js';
import { HistoryGuard } from './history-guard.js';
import { LateResults } from './late-results.js';
import {
  awaitStallActivity,
  recallActivity,
  settleActivity,
  undoActivity,
  verifyActivity,
} from './ledger-activities.js';
import { modelActivity } from './model-activity.js';
import { PromptCache } from './prompt-cache.js';
import { readLedgerActivity } from './read-ledger.js';
import { readRecordingActivity, type Fitter } from './read-recording.js';
import { checkEditActivity, requestActivity } from './request-activities.js';
import { extensionActivity } from './resets.js';
import { Reuse } from './reuse.js';
import { loadStateActivity } from './state-activities.js';
import { toolActivity } from './tool-activity.js';
import { WatchedRuns } from './watched-runs.js';

export interface ActivityHost {
  readonly gateway: OwnGateway;
  readonly tools: ReadonlyMap<string, RunnableTool>;
  readonly supplies: ToolSupplies;
  readonly promptCacheBytes?: number;
  /** Temporal's external storage takes large payloads out of the history. */
  readonly externalStorage: boolean;
  readonly relief: Relief;
  readonly fitter: Fitter;
}

/** Every activity of one worker, by type. */
export function createActivities({
  gateway,
  tools,
  supplies,
  promptCacheBytes,
  externalStorage,
  relief,
  fitter,
}: ActivityHost): Record<string, (input: never) => Promise<unknown>> {
  const prompts = new PromptCache(promptCacheBytes);
  const toolHost = { prompts, supplies, externalStorage, guard: new HistoryGuard(), late: new LateResults() };
  const reuse = new Reuse((stored) => prompts.learn(stored));
  function activityOf(tool: RunnableTool): (input: ToolInput) => Promise<ToolOutput> {
    const run = toolActivity(tool, toolHost);
    const read = reuse.read(run);
    return (input) => (input.effect === 'read' ? read(input) : run(input));
  }
  const watched = new WatchedRuns();
  const activities = {
    ...Object.fromEntries([...tools].map(([name, tool]) => [name, activityOf(tool)])),
    [ACTIVITY.recall]: recallActivity,
    [ACTIVITY.verify]: verifyActivity(tools, supplies),
    [ACTIVITY.undo]: undoActivity(tools, supplies),
    [ACTIVITY.settle]: settleActivity(tools),
    [ACTIVITY.readLedger]: readLedgerActivity(tools, supplies),
    [ACTIVITY.readRecording]: readRecordingActivity(fitter),
    // Scheduling it writes its input into the history.
    [ACTIVITY.reenacted]: () => Promise.resolve(),
    [ACTIVITY.awaitStall]: awaitStallActivity,
    [ACTIVITY.model]: reuse.model(modelActivity(gateway, prompts, watched)),
    [ACTIVITY.request]: reuse.request(requestActivity(tools)),
    [ACTIVITY.checkEdit]: checkEditActivity(tools),
    [ACTIVITY.take]: reuse.take(takeActivity),
    [ACTIVITY.publish]: reuse.publish(publishActivity),
    [ACTIVITY.hasIndex]: () => hasLabelIndex(currentClient()),
    [ACTIVITY.extension]: extensionActivity,
    [ACTIVITY.loadState]: loadStateActivity(),
    // Scheduling it writes a chunk of state into the history, as its input, where `loadState` finds it.
    [ACTIVITY.saveState]: ({ text }: SaveStateInput) => Promise.resolve(hashText(text)),
  };
  return loggingRejections(heartbeating(activities, relief));
}
