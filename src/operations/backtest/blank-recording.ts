import { FORMAT } from '../../format/names.js';
import type { WholeRecording } from '../../record/whole-recording.js';

/** For a case with no history, and for a sub-agent that a run did not have. `base` names no segment. */
export function blankRecording(agent: string, { scope, at }: { scope: string; at: number }): WholeRecording {
  return {
    agent,
    input: null,
    base: { workflowId: '', runId: '' },
    ticks: [at],
    steps: [],
    entries: [],
    inbox: { messages: [], receipts: [] },
    closedRequests: [],
    extension: {},
    scope,
    format: FORMAT,
    options: {},
    journal: [],
    continuedAt: {},
    seeds: [{ at, runId: scope }],
  };
}

export function hasHistory({ base }: WholeRecording): boolean {
  return base.runId !== '';
}
