// A run's open requests and those of its sub-agents, and the way of an answer to the one that asked.
import { AgentError, unwrap } from '../contracts/failure.js';
import { UPDATE } from '../contracts/names.js';
import {
  checkDecisionSize,
  type Answer,
  type AnswerReceipt,
  type Decision,
  type HumanRequest,
} from '../contracts/people.js';
import { childOfId, idPrefixOfChild } from '../contracts/sub-agent-id.js';
import { preview } from '../contracts/text.js';
import { isOpen, type RunLink } from './run-link.js';

export async function pendingRequests(link: RunLink): Promise<HumanRequest[]> {
  if (!isOpen(await link.describe())) return [];
  const { requests, children } = await link.status();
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

async function askChild(link: RunLink, child: { workflowId: string; id: string }, decision: Decision): Promise<void> {
  try {
    await sendDecision(link.to(child.workflowId), child.id, decision);
  } catch (error) {
    if (!(error instanceof AgentError)) throw error;
    if (error.code === 'UnknownRun')
      throw new AgentError('UnknownRequest', `The run has no sub-agent ${preview(child.workflowId)} to answer.`);
    if (error.code !== 'RunClosed') throw error;
    throw new AgentError('AlreadyAnswered', 'The sub-agent that asked has already ended. This answer changed nothing.');
  }
}

export async function sendDecision(link: RunLink, requestId: string, decision: Decision): Promise<void> {
  unwrap(checkDecisionSize(decision));
  const { runId } = await link.describeOpen();
  const child = childOfId(link.id, requestId);
  if (child) return askChild(link, child, decision);
  const answer: Answer = { ...decision, requestId, runId };
  const { status } = await link.update<AnswerReceipt>(UPDATE.answer, answer);
  if (status === 'accepted') return;
  throw new AgentError(
    'UnknownRequest',
    `The run was resumed just now, and has no request ${preview(requestId)}. It keeps this answer in case it makes the very same request again. Look at what is pending.`,
  );
}
