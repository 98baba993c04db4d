// The resets that lie behind an activity's run, and what their notes grant.
import type { Extension } from '../core/usage.js';
import type { ActivityInput, ExtensionInput, SegmentRef } from '../format/calls.js';
import { currentRun, readOwnSegment } from './current-activity.js';

/** The reset segments that the current activity's segment is, continues or is a sub-agent of, oldest first. */
export function resetSegments({ run }: ActivityInput): SegmentRef[] {
  const own = currentRun();
  return [...(run.resumed ?? []), ...(own.runId === run.original ? [] : [own])];
}

/** What the latest `resume` has granted. The time for which the run lay closed counts for it alone, not for sub-agents. */
export async function extensionActivity(input: ExtensionInput): Promise<Extension> {
  for (const ref of resetSegments(input).reverse()) {
    const note = (await readOwnSegment(ref))?.resets.findLast((reset) => reset.note)?.note;
    if (!note) continue;
    const closedMs = ref.workflowId === currentRun().workflowId ? (note.closedMs ?? 0) : 0;
    return { ...note.extension, timeoutMs: (note.extension?.timeoutMs ?? 0) + closedMs };
  }
  return {};
}
