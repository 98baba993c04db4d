// What the steps of a recording have used.
import { bothUsages, placedUnder, sumOfRuns, usageAt, type RunUsage, type Usage } from '../core/usage.js';
import { decodeValue } from '../core/values.js';
import type { AssistantMessage } from '../prompt/messages.js';
import type { MadeCall, Recording, Step } from './recording.js';

/** Of all the attempts of a model call. */
export function usageOfReply({ result, lost }: Partial<MadeCall>): Usage | undefined {
  return bothUsages(result?.ok ? (decodeValue(result.value) as AssistantMessage).usage : undefined, lost);
}

function usageOfRecording({ state, droppedUsage, steps }: Recording): RunUsage {
  return sumOfRuns([state?.usage, droppedUsage, ...steps.map(usageOfStep)]);
}

/** A sub-agent's nodes stand under the one that ran it. */
export function usageOfStep(step: Step): RunUsage | undefined {
  if (step.kind === 'model') return usageAt(step.node, step.model, usageOfReply(step));
  if (step.kind !== 'agent') return undefined;
  const usage = step.usage ?? (step.recording && usageOfRecording(step.recording));
  return usage && placedUnder(step.node, usage);
}
