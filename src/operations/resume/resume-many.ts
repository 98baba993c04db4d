// Resumes many runs: those that are named, or those that a filter finds.
import { WorkflowFailedError, WorkflowNotFoundError, type Client } from '@temporalio/client';
import pLimit from 'p-limit';
import type { App } from '../../app/load-app.js';
import { AgentError, type ErrorCode } from '../../core/failure.js';
import { failureIn, RUN_CANCELLED, RUN_TIMED_OUT } from '../../format/failures.js';
import type { ListOptions, RunStanding } from '../../record/list-runs.js';
import { Listing } from '../../record/listing.js';
import { forEachRun, type BatchOptions, type RunOutcome } from '../many-runs.js';
import type { ResumeOptions, ResumePlan } from './plan.js';
import { carryOutResume, planResumeWith, withReplayerOf } from './resume.js';

const LOOKS_AT_ONCE = 8;

/** Which runs to resume: those that failed or timed out, and fit all of these. */
export interface ResumeFilter extends Pick<ListOptions, 'agent' | 'labels' | 'since' | 'until'> {
  /** The code that a run ended with. Only `Cancelled` finds runs that somebody has cancelled or terminated. */
  code?: ErrorCode;
}

/** How to resume many runs. What `settle` and `repeat` say must be found out for each run by itself. */
export interface ResumeManyOptions extends Omit<ResumeOptions, 'settle' | 'repeat'>, BatchOptions<ResumePlan> {}

interface Ended {
  workflowId: string;
  runId: string;
  status: RunStanding;
}

async function codeOf(client: Client, { workflowId, runId, status }: Ended): Promise<ErrorCode | undefined> {
  if (status !== 'failed') return (status === 'timedOut' ? RUN_TIMED_OUT : RUN_CANCELLED).code;
  try {
    await client.workflow.result(workflowId, runId, { followRuns: false });
    return undefined;
  } catch (error) {
    if (error instanceof WorkflowFailedError) return failureIn(error.cause).code;
    throw error;
  }
}

/** A listing lags, and also shows a run whose id has been used again. */
async function stillFits(client: Client, run: Ended, code: ErrorCode | undefined): Promise<boolean> {
  try {
    const { runId } = await client.workflow.getHandle(run.workflowId).describe();
    return runId === run.runId && (code === undefined || (await codeOf(client, run)) === code);
  } catch (error) {
    if (error instanceof WorkflowNotFoundError) return false;
    throw error;
  }
}

/** Their last segments by their ids. All are found before any is resumed, or one that failed again would be found again. */
async function matching(client: Client, taskQueue: string, filter: ResumeFilter): Promise<Map<string, string>> {
  const { agent, labels, since, until, code } = filter;
  if ([agent, since, until, code, ...Object.values(labels ?? {})].every((value) => value === undefined))
    throw new AgentError('InvalidInput', 'Say which runs to resume: by their ids, or by agent, code, labels or time.');
  const statuses: RunStanding[] = ['failed', 'timedOut'];
  if (code === RUN_CANCELLED.code) statuses.push('cancelled', 'terminated');
  const listed: Ended[] = [];
  for (const status of statuses) {
    const listing = new Listing(client, taskQueue, { agent, labels, since, until, status, limit: Infinity });
    for await (const { info } of listing.runs())
      listed.push({ workflowId: info.workflowId, runId: info.runId, status });
  }
  const inTurn = pLimit(LOOKS_AT_ONCE);
  const fits = await Promise.all(listed.map((run) => inTurn(stillFits, client, run, code)));
  const oldestFirst = listed.filter((_run, index) => fits[index]).reverse();
  return new Map(oldestFirst.map(({ workflowId, runId }) => [workflowId, runId]));
}

export async function resumeMany(
  client: Client,
  taskQueue: string,
  runs: readonly string[] | ResumeFilter,
  options: ResumeManyOptions = {},
  app: App | string | undefined = options.app,
): Promise<{ runs: RunOutcome<ResumePlan>[] }> {
  const { settle, repeat } = options as ResumeOptions;
  if (settle ?? repeat)
    throw new AgentError(
      'InvalidInput',
      'To settle or repeat a write, look at its run, and resume that one by itself.',
    );
  const found = Array.isArray(runs) ? undefined : await matching(client, taskQueue, runs as ResumeFilter);
  const ids = found ? [...found.keys()] : (runs as readonly string[]);
  if (ids.length === 0) return { runs: [] };
  return withReplayerOf(app, async (replayer) => {
    async function resume(id: string): Promise<ResumePlan> {
      const prepared = await planResumeWith(client, id, options, replayer);
      if (found && found.get(id) !== prepared.run.last.runId)
        throw new AgentError('RunClosed', 'It has been resumed or started again since it was found. Inspect it.');
      return options.dryRun ? prepared.plan : carryOutResume(client, prepared);
    }
    return { runs: await forEachRun(ids, resume, options) };
  });
}
