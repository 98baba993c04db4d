// A whole run as one recording: its segments joined, and each sub-agent's recording in the step that ran it.
import { AgentError, type Failure } from '../core/failure.js';
import { preview } from '../core/text.js';
import type { JournalEvent } from '../format/journal.js';
import type { StoredEntry } from '../format/ledger.js';
import { DEADLINE_SUMMARY, FORMAT } from '../format/names.js';
import type { Cue, Recording, Step } from '../format/recording.js';
import type { StartOptions } from '../format/workflow.js';
import { briefingOf, reenactedCalls, reenactedSteps } from './briefing.js';
import { readingsIn } from './calls.js';
import type { Ending } from './facts.js';
import { openingOf, recordingOf } from './recording.js';
import type { Segment } from './segment.js';
import { everySegment, type StoredRun } from './stored-run.js';

/** From this clock on, random numbers come from a run id, or from the seed of a migration. */
export type Seed = { at: number } & ({ runId: string } | { migration: string });

/** One agent's part in a run. It starts from its `state` if the oldest histories are gone. */
export interface WholeRecording extends Recording {
  /** See `RunSettings`. */
  scope: string;
  format: number;
  options: Pick<StartOptions, 'caller' | 'labels' | 'attachments' | 'model'>;
  /** What it noted about itself, such as the nodes that it entered. */
  journal: JournalEvent[];
  /** The clock at the first visit of each later segment, by that visit's id. */
  continuedAt: Record<string, number>;
  /** Oldest first. There is at least one. */
  seeds: Seed[];
  /** When it learnt that it was cancelled, or with a failure that its timeout had passed. */
  stop?: { cue: Cue; failure?: Failure };
  /** Absent while it is open. */
  ending?: Ending;
  /** A node of it computed for so long that a worker stopped it. */
  overran?: true;
}

/** The recording of the sub-agent that a step ran. There is none if its history is gone, or ended before a migration. */
export function subRecording(step: Step): WholeRecording | undefined {
  return step.kind === 'agent' ? (step.recording as WholeRecording | undefined) : undefined;
}

/** What stops a run comes before all else that its task sees. */
function cueAt(task: Segment['tasks'][number] | undefined): Cue {
  return { at: task?.clock, order: -1 };
}

function stopOf({ segments, last }: StoredRun): WholeRecording['stop'] {
  for (const { cancelRequested, tasks } of segments)
    if (cancelRequested) return { cue: cueAt(tasks.find(({ eventId }) => eventId > cancelRequested.eventId)) };
  const { timers, tasks, end } = last;
  const deadline = timers.findLast(({ summary }) => summary === DEADLINE_SUMMARY)?.end;
  if (!deadline?.fired || end?.failure?.code !== 'TimedOut') return undefined;
  const stopping = tasks.find(({ eventId, cancels }) => cancels && eventId > deadline.eventId);
  return { cue: cueAt(stopping ?? tasks.at(-1)), failure: end.failure };
}

/** A reply that a migration kept answers the call of the code that it was migrated to, which has another key. */
function withLatestKeys(segment: Segment, steps: Step[]): Step[] {
  const keys = new Map(reenactedSteps(segment).map(({ step, key }) => [step.id, key]));
  return steps.map((step) => (step.kind === 'model' ? { ...step, key: keys.get(step.id) ?? step.key } : step));
}

function firstVisits(segments: readonly Segment[]): WholeRecording['continuedAt'] {
  const visits: WholeRecording['continuedAt'] = {};
  for (const { journal, tasks } of segments) {
    const noted = journal.find(({ entry }) => entry.type === 'node');
    const clock = tasks.find(({ eventId }) => eventId === noted?.task)?.clock;
    if (noted?.entry.type === 'node' && clock !== undefined) visits[noted.entry.visit] = noted.entry.again ?? clock;
  }
  return visits;
}

function seedsOf(segment: Segment): Seed[] {
  const { tasks, resets, originalRunId, startedAt } = segment;
  const clockAfter = (eventId: number): number => tasks.find((task) => task.eventId > eventId)?.clock ?? Infinity;
  const own = [
    { at: tasks[0]?.clock ?? startedAt, runId: originalRunId },
    ...resets.map(({ eventId, newRunId }) => ({ at: clockAfter(eventId), runId: newRunId })),
  ];
  const migration = briefingOf(segment)?.migration;
  if (!migration) return own;
  const wentLive = clockAfter(reenactedCalls(segment).at(-1)?.eventId ?? Infinity);
  const reenacted = { at: migration.recording.ticks[0] ?? startedAt, migration: migration.orders.seed };
  return [reenacted, ...own.map((seed) => ({ ...seed, at: Math.max(seed.at, wentLive) }))];
}

function partOf(run: StoredRun, claimable: readonly StoredEntry[]): WholeRecording {
  const { segments, last, subAgents } = run;
  const [first = last] = segments;
  const opening = openingOf(first);
  if (!opening)
    throw new AgentError('InvalidHistory', `The start of ${preview(first.workflowId)} is gone, and so is its state.`);
  const parts = segments.map((segment) => recordingOf(segment, opening, { entries: claimable, complete: false }));
  const steps = segments.flatMap((segment, index) => withLatestKeys(segment, parts[index]?.steps ?? []));
  for (const step of steps) {
    if (step.kind !== 'agent') continue;
    const subAgent = subAgents.get(step.workflowId);
    step.recording = subAgent && partOf(subAgent, claimable);
  }
  const { caller, labels, attachments, model, parent, scope } = first.options;
  const { status, output, failure } = last.end ?? {};
  return {
    ...(parts.at(-1) as Recording),
    ticks: parts.flatMap(({ ticks }) => ticks),
    steps,
    entries: [],
    scope: parent?.scope ?? scope ?? first.firstRunId,
    format: first.format ?? FORMAT,
    options: { caller, labels, attachments, model },
    journal: segments.flatMap(({ journal }) => journal.map(({ entry }) => entry)),
    continuedAt: firstVisits(segments.slice(1)),
    seeds: segments.flatMap(seedsOf),
    stop: stopOf(run),
    ending: status && status !== 'continued' ? { status, output, failure } : undefined,
    ...(last.overran && { overran: true }),
  };
}

/** From the histories alone, so that an export file does as well as a server. What a reset left behind is no part of it. */
export function wholeRecording(run: StoredRun): WholeRecording {
  const readings = everySegment(run).flatMap(readingsIn);
  return partOf(
    run,
    readings.flatMap(({ reading }) => reading.entries),
  );
}
