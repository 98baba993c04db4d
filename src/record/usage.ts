// What a segment has used, from its history.
import { bothUsages, sumOfRuns, usageAt, type RunUsage, type Usage } from '../core/usage.js';
import { decodeValue } from '../core/values.js';
import type { ModelInput, ModelOutput } from '../format/calls.js';
import { lostUsageIn } from '../format/failures.js';
import { ACTIVITY } from '../format/names.js';
import { usageOfStep } from '../format/recorded-usage.js';
import type { AssistantMessage } from '../prompt/messages.js';
import { droppedUsageOf, reenactedSteps } from './briefing.js';
import { allCalls } from './earlier-calls.js';
import type { CallRecord } from './facts.js';
import { restoredState } from './saved-state.js';
import type { Segment } from './segment.js';

/** Of all the attempts of a model call, whatever came of it. */
export function usageOfCall({ end }: CallRecord): Usage | undefined {
  const output = end?.output as ModelOutput | undefined;
  if (!output) return lostUsageIn(end?.error);
  return bothUsages('reply' in output ? (decodeValue(output.reply) as AssistantMessage).usage : undefined, output.lost);
}

/** With the segments before it. One that was terminated has recorded no sum, and then its sub-agents' use is missing. */
export function usageOfSegment(segment: Segment): RunUsage {
  // A memo that follows this one is for listings, and may hold less.
  const recorded = segment.memos.find(({ memo }) => memo.usage)?.memo.usage;
  if (recorded) return recorded;
  const calls = allCalls(segment).filter(({ type }) => type === ACTIVITY.model);
  const used = calls.map((call) => {
    const { model, node } = call.input as ModelInput;
    return usageAt(node, model, usageOfCall(call));
  });
  // Those that had ended before a migration are not among its children.
  const subAgents = reenactedSteps(segment).flatMap(({ step }) =>
    step.kind === 'agent' && step.end ? [usageOfStep(step)] : [],
  );
  return sumOfRuns([restoredState(segment)?.usage, droppedUsageOf(segment), ...used, ...subAgents]);
}
