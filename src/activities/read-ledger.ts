// Reads entries from histories for a workflow: its own from before it went back, or those of a sub-agent that could not report.
import { Context } from '@temporalio/activity';
import { WorkflowNotFoundError } from '@temporalio/client';
import pLimit from 'p-limit';
import { countWithin } from '../core/json.js';
import type { Page, ReadLedgerInput, SegmentRef } from '../format/calls.js';
import {
  applyFinding,
  findingIn,
  trimmed,
  type Finding,
  type LedgerReading,
  type StoredEntry,
} from '../format/ledger.js';
import { MAX_READ_BYTES, MAX_READ_ENTRIES, MAX_REPORT_BYTES } from '../format/limits.js';
import { ACTIVITY } from '../format/names.js';
import { isWrite } from '../record/calls.js';
import { surveyLedger, type LedgerSurvey } from '../record/ledger.js';
import { winnersLeftBehind } from '../record/race-winners.js';
import type { Segment } from '../record/segment.js';
import { usageOfSegment } from '../record/usage.js';
import type { Sighting } from '../record/walk.js';
import { currentClient, currentRun, readOwnSegment, toolContext, type ToolSupplies } from './current-activity.js';
import { executeTool, type RunnableTool } from './execute-tool.js';
import { pagedActivity } from './pages.js';
import { verifierOf } from './tool-recovery.js';

const VERIFIED_AT_ONCE = 8;
const VERIFY_WAIT_MS = 500;
/** Three attempts that each hang until the tool's timeout would outlast this activity's. */
const VERIFY_PATIENCE_MS = 60_000;
/** How long a sub-agent that nobody waits for may take over a write that it has begun. */
const WRITE_GRACE_MS = 15_000;
const POLL_MS = 250;

function hasOpenWrite({ calls }: Segment): boolean {
  return calls.some((call) => !call.end && (isWrite(call) || call.type === ACTIVITY.undo));
}

/**
 * A reset leaves a sub-agent running that the run is about to start again, and it could write after this reading.
 * It is terminated, and not cancelled, or its sagas would undo the effects that the run is about to claim.
 */
export async function surveyWhenStill(
  survey: () => Promise<LedgerSurvey>,
  isAbandoned: (open: Sighting) => boolean,
): Promise<LedgerSurvey> {
  const { sleep } = Context.current();
  const giveUpAt = Date.now() + WRITE_GRACE_MS;
  for (;;) {
    const found = await survey();
    const open = found.open.filter(isAbandoned).map(({ segment }) => segment);
    if (open.length === 0) return found;
    if (open.some(hasOpenWrite) && Date.now() < giveUpAt) {
      await sleep(POLL_MS);
      continue;
    }
    // The innermost first, since ending a parent asks its sub-agents to cancel.
    for (const { workflowId, runId } of open.sort((one, other) => other.startedAt - one.startedAt)) {
      await currentClient()
        .workflow.getHandle(workflowId, runId)
        .terminate('The agent that started it no longer waits for it.')
        .catch((error: unknown) => {
          if (!(error instanceof WorkflowNotFoundError)) throw error;
        });
    }
  }
}

async function pastOf(
  workflowId: string,
  unread: readonly SegmentRef[],
): Promise<Pick<LedgerReading, 'entries' | 'edits'> & { winners: string[] }> {
  const client = currentClient();
  const own = currentRun();
  const isOwn = workflowId === own.workflowId;
  const oldest = unread.find((segment) => segment.workflowId === workflowId)?.runId;
  const readTip = async (): Promise<Segment> => {
    const tip = await readOwnSegment(isOwn ? own : { workflowId });
    if (!tip) throw new Error(`The server has no run ${workflowId}.`);
    return tip;
  };
  const survey = async (): Promise<LedgerSurvey> => {
    const tip = await readTip();
    return surveyLedger(client, tip, { backTo: oldest ?? tip.runId, awaitListing: true });
  };
  const { entries, edits } = await surveyWhenStill(survey, ({ live }) => isOwn && !live);
  const isNews = ({ outstanding, doubt, settled, status }: StoredEntry): boolean =>
    outstanding === true || (isOwn && (doubt !== undefined || settled !== undefined || status === 'undone'));
  const all = entries.map(({ entry }) => (isOwn ? entry : { ...entry, visit: '' }));
  const winners = isOwn ? await winnersLeftBehind(client, await readTip(), all, { backTo: oldest }) : [];
  return { entries: all.filter(isNews), winners, edits: isOwn ? edits : undefined };
}

async function readPast(unread: readonly SegmentRef[]): Promise<LedgerReading> {
  const own = currentRun();
  const segments = [...unread, own];
  const pasts = [];
  for (const workflowId of new Set(segments.map((segment) => segment.workflowId)))
    pasts.push(await pastOf(workflowId, segments));
  return {
    entries: pasts.flatMap(({ entries }) => entries),
    winners: pasts.flatMap(({ winners }) => winners),
    edits: pasts.find(({ edits }) => edits)?.edits,
    known: segments.map(({ runId }) => runId),
    complete: true,
  };
}

async function readChild(workflowId: string): Promise<LedgerReading> {
  const tip = await readOwnSegment({ workflowId });
  if (!tip) return { entries: [], known: [], complete: false };
  const { entries, gaps } = await surveyWhenStill(
    () => surveyLedger(currentClient(), tip),
    () => true,
  );
  const kept = entries.slice(-MAX_READ_ENTRIES).map(({ entry }) => entry);
  return {
    entries: kept,
    known: [],
    complete: gaps.length === 0 && kept.length === entries.length,
    usage: usageOfSegment(tip),
  };
}

/** The newest entries keep their arguments and results, as far as a run can carry them. */
function withinBounds(entries: readonly StoredEntry[]): StoredEntry[] {
  const newestFirst = entries.map((entry) => trimmed(entry, MAX_REPORT_BYTES)).reverse();
  const whole = countWithin(newestFirst, MAX_READ_BYTES);
  const bounded = newestFirst.map((entry, index) => (index < whole ? entry : trimmed(entry, 0)));
  return bounded.map((entry) => (entry.result ? { ...entry, source: undefined } : entry)).reverse();
}

export function readLedgerActivity(
  tools: ReadonlyMap<string, RunnableTool>,
  supplies: ToolSupplies,
): (input: ReadLedgerInput) => Promise<Page> {
  /** Undefined if nobody can tell, as on a worker whose tool has no `verify`. */
  async function findingAbout(
    { id, tool: name, args }: StoredEntry,
    input: ReadLedgerInput,
  ): Promise<Finding | undefined> {
    const tool = tools.get(name);
    if (!tool?.verifies || args === undefined) return undefined;
    const giveUpAt = Date.now() + VERIFY_PATIENCE_MS;
    for (let attempt = 1; ; attempt++) {
      const { result, retry } = await executeTool(verifierOf(tool), args, {
        ...toolContext(input, id, supplies),
        attempt,
      });
      if (!retry || Date.now() > giveUpAt) return findingIn(result);
      await Context.current().sleep(attempt * VERIFY_WAIT_MS);
    }
  }

  /** No workflow was there to ask about these, and the answer may have changed since one did. */
  async function verify(entry: StoredEntry, input: ReadLedgerInput): Promise<void> {
    if (entry.doubt === 'undoing') return;
    const finding = await findingAbout(entry, input);
    // A call that was cut off runs again only if `verify` still says no.
    if (!finding) entry.mayRetry = undefined;
    else applyFinding(entry, finding);
    // It is known to have had no effect, so the call runs, and does not get its old error.
    if (entry.status === 'failed' && (!entry.doubt || entry.mayRetry)) entry.result = undefined;
  }

  async function read(input: ReadLedgerInput): Promise<string> {
    const { child, unread = [] } = input;
    const reading = child === undefined ? await readPast(unread) : await readChild(child);
    const limit = pLimit(VERIFIED_AT_ONCE);
    await Promise.all(reading.entries.filter(({ doubt }) => doubt).map((entry) => limit(verify, entry, input)));
    return JSON.stringify({ ...reading, entries: withinBounds(reading.entries) });
  }

  return pagedActivity(read);
}
