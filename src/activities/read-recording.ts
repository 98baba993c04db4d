// Tells a segment that has been reset to its start whether that was a migration, and gives it the record to re-enact.
import { AgentError, failureOf } from '../core/failure.js';
import type { Page } from '../format/calls.js';
import {
  refuseLargeRecording,
  type Briefing,
  type MadeCall,
  type MigrationOrders,
  type Opening,
  type ReadRecordingInput,
  type Recording,
  type RecordingRef,
} from '../format/recording.js';
import { briefingOf, migrationReset, resetsToStart } from '../record/briefing.js';
import { surveyLedger } from '../record/ledger.js';
import { readMadeCall } from '../record/made-calls.js';
import { readBase, readOpening, readRecording } from '../record/recording.js';
import type { Segment } from '../record/segment.js';
import { currentClient, currentRun, currentRunHandle, readOwnSegment } from './current-activity.js';
import { pagedActivity } from './pages.js';
import { surveyWhenStill } from './read-ledger.js';

/** Brings what a history holds to the worker's code. */
export interface Fitter {
  recording(recording: Recording): Promise<Recording>;
  opening(agent: string, opening: Opening): Promise<Opening>;
}

async function madeCalls({ made }: MigrationOrders): Promise<Record<string, MadeCall>> {
  const found: Record<string, MadeCall> = {};
  for (const key of made) {
    // One that the server has dropped meanwhile is made again.
    const call = await readMadeCall(currentClient(), key);
    if (call) found[key] = call;
  }
  return found;
}

/** A reset starts again from a segment's arguments, and those are from before any migration. */
async function briefAfterReset(own: Segment, fitter: Fitter): Promise<Briefing> {
  const resets = resetsToStart(own);
  if (!resets.some(({ note }) => note?.migration)) return {};
  const left = (await readOwnSegment({ workflowId: own.workflowId, runId: resets.at(-1)?.baseRunId })) ?? own;
  const opening = await fitter.opening(own.agent, await readOpening(currentClient(), left));
  const { migration, inbox, seed } = briefingOf(left) ?? {};
  if (!migration) return { opening, inbox, seed };
  const { steps, inbox: unread } = migration.recording;
  const read = steps.flatMap((step) => (step.kind === 'message' && step.message ? [step.message] : []));
  return { opening, inbox: { ...unread, messages: [...read, ...unread.messages] }, seed: migration.orders.seed };
}

async function briefRoot(own: Segment, fitter: Fitter): Promise<Briefing> {
  const client = currentClient();
  const { baseRunId, orders } = migrationReset(own) ?? {};
  if (baseRunId === undefined || !orders) return briefAfterReset(own, fitter);
  // The record is final once no sub-agent of before can add to it.
  await surveyWhenStill(
    () => surveyLedger(client, own, { backTo: own.runId, awaitListing: true }),
    ({ live }) => !live,
  );
  const recording = await fitter.recording(
    await readRecording(client, await readBase(client, own.workflowId, baseRunId)),
  );
  refuseLargeRecording(recording);
  if (recording.cancelled) await currentRunHandle().cancel();
  return { migration: { recording, orders, made: await madeCalls(orders) } };
}

async function briefSubAgent({ step: index, ...parent }: RecordingRef): Promise<Briefing> {
  const segment = await readOwnSegment(parent);
  const migration = segment && briefingOf(segment)?.migration;
  const step = migration?.recording.steps[index];
  if (migration && step?.kind === 'agent' && step.recording)
    return { migration: { ...migration, recording: step.recording } };
  throw new AgentError('InvalidHistory', `The history of ${parent.workflowId} lacks this sub-agent's record.`);
}

export function readRecordingActivity(fitter: Fitter): (input: ReadRecordingInput) => Promise<Page> {
  async function brief({ from }: ReadRecordingInput): Promise<Briefing> {
    try {
      if (from) return await briefSubAgent(from);
      const own = await readOwnSegment(currentRun());
      if (!own) throw new Error('The server does not have the run that asks.');
      return await briefRoot(own, fitter);
    } catch (error) {
      if (!(error instanceof AgentError) || error.code === 'ServerUnavailable') throw error;
      return { failure: failureOf(error) };
    }
  }
  return pagedActivity(async (input: ReadRecordingInput) => JSON.stringify(await brief(input)));
}
