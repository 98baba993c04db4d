// A run's open requests and those of its sub-agents, and the way of an answer to the one that asked.
import { setTimeout as delay } from 'node:timers/promises';
import type { WorkflowExecutionDescription } from '@temporalio/client';
import { AgentError, unwrap } from '../core/failure.js';
import { preview } from '../core/text.js';
import { childOfId, idPrefixOfChild } from '../format/ids.js';
import { ACTIVITY, UPDATE } from '../format/names.js';
import {
  checkDecisionSize,
  type Answer,
  type AnswerReceipt,
  type Decision,
  type HumanRequest,
} from '../format/people.js';
import { memoOf } from '../format/workflow.js';
import { encodeCursor } from './events/cursor.js';
import { watch } from './events/watch.js';
import { presentId, underAskedIds } from './reworded.js';
import { isOpen, type RunLink } from './run-link.js';

const WORKER_PATIENCE_MS = 3_000;
const RESTART_PATIENCE_MS = 30_000;
const SETTLE_TRIES = 20;
const SETTLE_AFTER_MS = 50;

/** The calls of one reply are checked side by side, and should be listed together. */
async function describeSettled(link: RunLink): Promise<WorkflowExecutionDescription> {
  for (let tries = 1; ; tries++) {
    const run = await link.describe();
    const opening = run.raw.pendingActivities?.some(({ activityType }) => activityType?.name === ACTIVITY.request);
    if (!opening || tries === SETTLE_TRIES) return run;
    await delay(SETTLE_AFTER_MS);
  }
}

/** No request outlives its Temporal run, so the latest one's history holds them all. */
async function requestsInHistory(link: RunLink, runId: string): Promise<HumanRequest[]> {
  const open = new Map<string, HumanRequest>();
  for await (const event of watch(link, { after: encodeCursor({ run: runId, event: 1 }), follow: false })) {
    if (event.type === 'request') open.set(event.request.id, event.request);
    if (event.type === 'answered') open.delete(event.requestId);
    if (event.type === 'end') open.clear();
  }
  return [...open.values()];
}

/** Without those of its sub-agents. */
export async function ownRequests(link: RunLink, runId: string): Promise<HumanRequest[]> {
  const status = await link.glance(WORKER_PATIENCE_MS, runId);
  return status?.requests ?? (await requestsInHistory(link, runId)).filter(({ id }) => !childOfId(link.id, id));
}

/** A worker's word comes first: it is cheaper, and knows of a question that a deploy has reworded. */
export async function pendingRequests(link: RunLink): Promise<HumanRequest[]> {
  const run = await describeSettled(link);
  if (!isOpen(run)) return [];
  const status = await link.glance(WORKER_PATIENCE_MS, run.runId);
  if (!status) return requestsInHistory(link, run.runId);
  const { children } = status;
  const isOfRelease1 = memoOf(run).format === 1;
  const requests = isOfRelease1 ? await underAskedIds(link, run.runId, status.requests) : status.requests;
  const below = await Promise.all(
    children.map(async ({ workflowId, node }) => {
      const child = link.to(workflowId);
      const prefix = idPrefixOfChild(link.id, workflowId);
      const own = (await child.find()) ? await pendingRequests(child) : [];
      return own.map((request) => ({ ...request, id: prefix + request.id, node: `${node}/${request.node}` }));
    }),
  );
  return [...requests, ...below.flat()];
}

/** A migration or a resume terminates a sub-agent, and the run's new segment starts it again under the same id. */
async function isStartedAgain(link: RunLink, child: RunLink): Promise<boolean> {
  for (const giveUpAt = Date.now() + RESTART_PATIENCE_MS; Date.now() < giveUpAt; await delay(SETTLE_AFTER_MS)) {
    const [parent, own] = [await link.describe(), await child.describe()];
    if (isOpen(own)) return true;
    // A parent that is itself a sub-agent is terminated just after its own.
    const mayRestart = isOpen(parent) && (parent.startTime > own.startTime || parent.parentExecution !== undefined);
    if (own.status.name !== 'TERMINATED' || !mayRestart) return false;
  }
  return false;
}

async function askChild(link: RunLink, child: { workflowId: string; id: string }, decision: Decision): Promise<void> {
  try {
    await sendDecision(link.to(child.workflowId), child.id, decision);
  } catch (error) {
    if (!(error instanceof AgentError)) throw error;
    if (error.code === 'UnknownRun')
      throw new AgentError('UnknownRequest', `The run has no sub-agent ${preview(child.workflowId)} to answer.`);
    if (error.code !== 'RunClosed') throw error;
    if (await isStartedAgain(link, link.to(child.workflowId))) return askChild(link, child, decision);
    await link.describeOpen();
    throw new AgentError('AlreadyAnswered', 'The sub-agent that asked has already ended. This answer changed nothing.');
  }
}

async function deliver(link: RunLink, answer: Answer & { runId: string }): Promise<AnswerReceipt> {
  try {
    return await link.update<AnswerReceipt>(UPDATE.answer, answer);
  } catch (error) {
    const isUnknown = error instanceof AgentError && error.code === 'UnknownRequest';
    const requestId = isUnknown ? await presentId(link, answer.runId, answer.requestId) : undefined;
    if (requestId === undefined || requestId === answer.requestId) throw error;
    return link.update<AnswerReceipt>(UPDATE.answer, { ...answer, requestId });
  }
}

export async function sendDecision(link: RunLink, requestId: string, decision: Decision): Promise<void> {
  unwrap(checkDecisionSize(decision));
  const { runId } = await link.describeOpen();
  const child = childOfId(link.id, requestId);
  if (child) return askChild(link, child, decision);
  const { status } = await deliver(link, { ...decision, requestId, runId });
  if (status === 'accepted') return;
  throw new AgentError(
    'UnknownRequest',
    `The run was resumed just now, and has no request ${preview(requestId)}. It keeps this answer in case it makes the very same request again. Look at what is pending.`,
  );
}
