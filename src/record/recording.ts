// A segment as a recording, with the steps that it took over if it was itself migrated.
import type { Client } from '@temporalio/client';
import { AgentError } from '../core/failure.js';
import { preview } from '../core/text.js';
import type { Extension } from '../core/usage.js';
import { trimmed } from '../format/ledger.js';
import { MAX_REPORT_BYTES } from '../format/limits.js';
import { ACTIVITY, DEADLINE_SUMMARY } from '../format/names.js';
import type { Opening, Recording, Step } from '../format/recording.js';
import { briefingOf, droppedUsageOf, migrationReset, reenactedCalls, reenactedSteps } from './briefing.js';
import type { ChildRecord } from './facts.js';
import { surveyLedger } from './ledger.js';
import { readSegment, serverStore, type Segment } from './segment.js';
import { restoredState, savedState } from './saved-state.js';
import { ownSteps, type KnownEntries } from './steps.js';

/** Whether a later step is an open one, begun again after a migration. */
function goesOnWith(later: Step, open: Step): boolean {
  if (later.kind === 'agent' && open.kind === 'agent') return later.workflowId === open.workflowId;
  if ('request' in later && later.kind !== 'model' && 'request' in open && open.kind !== 'model')
    return later.request.id === open.request.id;
  return later.kind === open.kind && later.node === open.node;
}

/** The steps from before a migration, and then the segment's own. */
function allSteps(segment: Segment, own: Step[]): Step[] {
  const wentLive = reenactedCalls(segment).at(-1)?.eventId ?? Infinity;
  const seenAt = segment.tasks.find(({ eventId }) => eventId > wentLive)?.clock;
  const later = new Set(own);
  const earlier = reenactedSteps(segment).flatMap(({ step, open }) => {
    if (!open) return [step.end && step.end.at === undefined ? { ...step, end: { ...step.end, at: seenAt } } : step];
    const again = [...later].find((one) => goesOnWith(one, step));
    if (!again) return [step];
    later.delete(again);
    again.startedAt = step.startedAt;
    if (again.kind === 'event' && step.kind === 'event') again.turn ??= step.turn;
    // Until it has read its own recording, it is in its parent's alone.
    if (again.kind === 'agent' && step.kind === 'agent' && !again.end) again.recording = step.recording;
    return [];
  });
  return [...earlier, ...own];
}

function deadlineOf({ timers, tasks, options }: Segment): number | undefined {
  const timer = timers.find(({ summary }) => summary === DEADLINE_SUMMARY);
  const setAt = tasks.find(({ eventId }) => eventId === timer?.task)?.clock;
  return options.continued ? options.continued.deadline : timer && (setAt ?? timer.at) + timer.durationMs;
}

/** From the history alone. Sub-agents that still run have no recording yet. */
export function recordingOf(segment: Segment, opening: Opening, known: KnownEntries): Recording {
  const { workflowId, runId, agent, options, tasks, calls, cancelRequested } = segment;
  const before = briefingOf(segment)?.migration?.recording;
  const carried = before?.inbox ?? briefingOf(segment)?.inbox ?? options.continued?.inbox;
  const inbox = [...new Map([...(carried?.messages ?? []), ...segment.inbox].map((one) => [one.id, one])).values()];
  const steps = allSteps(segment, ownSteps(segment, known, inbox));
  const taken = new Set(steps.map((step) => step.kind === 'message' && step.message?.id));
  const granted = calls.findLast(({ type, end }) => type === ACTIVITY.extension && end?.output)?.end?.output;
  const ticks = [...(before?.ticks ?? []), ...tasks.map(({ clock }) => clock)];
  return {
    ...opening,
    base: { workflowId, runId },
    agent,
    ticks: ticks.length > 0 ? ticks : [segment.startedAt],
    steps,
    entries: known.entries.map((entry) => trimmed(entry, MAX_REPORT_BYTES)),
    inbox: {
      messages: inbox.filter(({ id }) => !taken.has(id)),
      receipts: [...new Map([...segment.receipts, ...(carried?.receipts ?? [])])],
    },
    closedRequests: before?.closedRequests ?? options.continued?.requests.closed ?? [],
    deadline: before?.deadline ?? deadlineOf(segment),
    extension: (granted as Extension | undefined) ?? before?.extension ?? options.continued?.extension ?? {},
    droppedUsage: droppedUsageOf(segment),
    ...(cancelRequested && { cancelled: true }),
  };
}

function lacks(what: string, workflowId: string): AgentError {
  return new AgentError('InvalidHistory', `The server no longer has ${what} of ${preview(workflowId)}.`);
}

/** Where a segment began, as its latest migration has left that. Undefined if its own history lacks the carried state. */
export function openingOf(segment: Segment): Opening | undefined {
  const briefing = briefingOf(segment);
  const { input, storage, state } = briefing?.migration?.recording ?? briefing?.opening ?? { input: undefined };
  if (input !== undefined) return { input, storage, state };
  if (!segment.options.continued) return { input: segment.input, storage: segment.options.storage };
  const carried = restoredState(segment);
  return carried && { input: null, state: carried };
}

/** State that the segment has not loaded yet is read from the segment before. */
export async function readOpening(client: Client, segment: Segment): Promise<Opening> {
  const opening = openingOf(segment);
  if (opening) return opening;
  const { workflowId, options } = segment;
  const state = options.continued && (await savedState(serverStore(client), workflowId, options.continued.state));
  if (!state) throw lacks('the history with the state', workflowId);
  return { input: null, state };
}

/** The latest segment of a sub-agent that its parent still waits for, if it has started. */
export async function runningChild(client: Client, parent: Segment, child: ChildRecord): Promise<Segment | undefined> {
  const latest = await readSegment(serverStore(client), { workflowId: child.workflowId });
  if (child.runId ? latest?.firstRunId === child.runId : latest?.parentRunId === parent.runId) return latest;
  if (child.runId) throw lacks('the history', child.workflowId);
  return undefined;
}

/** The segment that a migration's reset left behind, or the last that this continued as meanwhile. */
export async function readBase(client: Client, workflowId: string, runId: string): Promise<Segment> {
  const base = await readSegment(serverStore(client), { workflowId, runId });
  if (!base) throw lacks('the history from before the migration', workflowId);
  return base.end?.nextRunId ? readBase(client, workflowId, base.end.nextRunId) : base;
}

/**
 * The recording of a segment on a server, with those of the sub-agents that it waits for. Sub-agents are stopped after
 * their run, from the innermost out. One that ended after `stoppedAt` still counts as running, since that may be why.
 */
export async function readRecording(
  client: Client,
  read: Segment,
  stoppedAt: number = read.end?.at ?? Infinity,
): Promise<Recording> {
  const children = read.children.map((child) =>
    (child.end?.at ?? 0) > stoppedAt ? { ...child, end: undefined } : child,
  );
  const segment = { ...read, children };
  const unread = !briefingOf(segment)?.migration && migrationReset(segment);
  if (unread) return readRecording(client, await readBase(client, segment.workflowId, unread.baseRunId));

  const { entries, gaps } = await surveyLedger(client, segment, { backTo: segment.runId });
  // A write that never began is left outstanding, so that the call which is made for it gets its key.
  const reached = entries
    .map(({ entry }) => entry)
    .filter(({ outstanding, status, result, doubt }) => !outstanding && (status !== 'failed' || (result ?? doubt)));
  const known = { entries: reached, complete: gaps.length === 0 };
  const recording = recordingOf(segment, await readOpening(client, segment), known);
  for (const step of recording.steps) {
    if (step.kind !== 'agent' || step.end) continue;
    const child = segment.children.find(({ workflowId }) => workflowId === step.workflowId);
    const tip = child && (await runningChild(client, segment, child));
    const isUnbriefed = tip?.options.reenacts && !briefingOf(tip)?.migration;
    if (tip && !isUnbriefed) step.recording = await readRecording(client, tip, stoppedAt);
  }
  return recording;
}
