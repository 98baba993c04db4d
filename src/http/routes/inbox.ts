// What runs wait for people to decide.
import pLimit from 'p-limit';
import { z } from 'zod';
import type { Run } from '../../client/run.js';
import { AgentError } from '../../core/failure.js';
import { preview } from '../../core/text.js';
import { callOfRequest } from '../../format/ids.js';
import type { AppCatalog } from '../../operations/app-catalog.js';
import type { RunSummary } from '../../record/list-runs.js';
import * as answers from '../answers.js';
import { LOOKS_AT_ONCE, REQUESTS_PER_PAGE, RUNS_PER_DOUBT_PAGE } from '../limits.js';
import type { Routes } from '../route.js';
import type { Decision, Doubt } from '../shapes.js';
import type { FoundRun, RunSource } from '../sources/source.js';
import { withOwnFiles } from '../uploads.js';
import type { User } from '../user.js';
import { inboxRequest, ledgerView, requestsView } from '../views/inbox.js';
import { callsOf } from '../views/run-view.js';
import * as fields from './fields.js';
import { nextAfter } from './reading.js';

const NEVER = Number.MAX_SAFE_INTEGER;

const deciding = { requestId: z.string(), reason: z.string().optional() };

/** The run is not asked, since it might take an answer to a request whose assignee nobody has checked. */
async function whyNotOpen(run: FoundRun, requestId: string): Promise<AgentError> {
  const asked = callsOf(await run.stored(true)).findLast(({ id }) => id === `${callOfRequest(requestId)}?`);
  const { outcome, by } = (asked?.output ?? {}) as { outcome?: string; by?: string };
  if (outcome) {
    const how = by ? `${outcome} by ${by}` : outcome;
    return new AgentError('AlreadyAnswered', `This request is already closed (${how}). This answer changed nothing.`);
  }
  if (!run.open) return new AgentError('RunClosed', `The run ${preview(run.id)} has ended, so this changed nothing.`);
  return new AgentError(
    'UnknownRequest',
    `The run has no open request ${preview(requestId)}. List its requests again.`,
  );
}

function decide(run: Run<unknown>, decision: Decision, by: string): Promise<void> {
  const { requestId, reason } = decision;
  if (decision.action === 'answer') return run.answer(requestId, decision.value, { by, reason });
  if (decision.action === 'approve') return run.approve(requestId, { args: decision.args, by, reason });
  return run[decision.action](requestId, reason, { by });
}

async function doubtsOf(
  source: RunSource,
  user: User,
  app: AppCatalog | undefined,
  { id, segment, status }: RunSummary,
): Promise<Doubt[]> {
  try {
    const run = await source.find(id, user);
    // Only the latest run under an id can be settled. An open one may have continued as new since it was listed.
    if (run.segmentId !== segment && status !== 'running') return [];
    const doubtful = (await ledgerView(run, app)).entries.filter(({ inDoubt }) => inDoubt);
    return doubtful.map((entry) => ({ ...run.about, status, entry, tool: app?.tool(entry.tool) }));
  } catch (error) {
    // It has expired since it was listed, or is a workflow that is no agent.
    if (error instanceof AgentError && ['UnknownRun', 'InvalidHistory'].includes(error.code)) return [];
    throw error;
  }
}

export const inboxRoutes: Routes<
  'GET /api/requests' | 'GET /api/doubts' | 'GET /api/runs/:id/requests' | 'POST /api/runs/:id/answer'
> = {
  'GET /api/requests': {
    summary: 'List the open questions and approvals of all runs, the nearest deadline first',
    query: z.object({
      label: fields.runFilter.label,
      assignee: fields.name.optional(),
      limit: fields.limit(REQUESTS_PER_PAGE.most),
    }),
    answer: z.looseObject({ requests: z.array(answers.inboxRequest), total: z.number() }),
    async serve({ source, app, user, query: { label, assignee, limit = REQUESTS_PER_PAGE.usual } }) {
      const open = await source.requests({ labels: fields.labelsIn(user, label), assignee });
      open.sort((one, other) => (one.deadline ?? NEVER) - (other.deadline ?? NEVER) || one.startedAt - other.startedAt);
      const catalog = await app.ifLoaded();
      return {
        requests: open.slice(0, limit).map((request) => inboxRequest(request, user, catalog)),
        total: open.length,
      };
    },
  },

  'GET /api/doubts': {
    summary: 'List the doubtful outcomes in one page of runs',
    query: z.object({ ...fields.runFilter, after: fields.cursor }),
    answer: z.looseObject({ doubts: z.array(answers.doubt), runs: z.number(), next: z.string().optional() }),
    async serve({ source, app, user, query }) {
      const runs = await source.list({
        ...fields.selectionOf(user, query),
        after: query.after,
        limit: RUNS_PER_DOUBT_PAGE,
      });
      const catalog = await app.ifLoaded();
      const inTurn = pLimit(LOOKS_AT_ONCE);
      const doubts = await Promise.all(runs.map((run) => inTurn(doubtsOf, source, user, catalog, run)));
      return { doubts: doubts.flat(), runs: runs.length, next: nextAfter(runs, RUNS_PER_DOUBT_PAGE) };
    },
  },

  'GET /api/runs/:id/requests': {
    summary: 'List what a run and its sub-agents wait for',
    answer: z.looseObject({ requests: z.array(answers.inboxRequest) }),
    serve: async ({ run, user, app }) => ({ requests: await requestsView(run, user, await app.ifLoaded()) }),
  },

  'POST /api/runs/:id/answer': {
    summary: 'Answer a question or an approval. One with an assignee needs that role',
    body: z.discriminatedUnion('action', [
      z.strictObject({ ...deciding, action: z.literal('answer'), value: z.unknown() }),
      z.strictObject({ ...deciding, action: z.literal('approve'), args: z.unknown().optional() }),
      z.strictObject({ ...deciding, action: z.literal('deny') }),
      z.strictObject({ ...deciding, action: z.literal('abort') }),
    ]),
    answer: answers.done,
    async serve({ source, user, run, body }) {
      const client = source.client();
      const request = (await run.requests()).find(({ id }) => id === body.requestId);
      if (!request) throw await whyNotOpen(run, body.requestId);
      const role = user.missingRole(request);
      if (role !== undefined)
        throw new AgentError('Forbidden', `This request needs the role ${preview(role)}. Ask someone who has it.`);
      await decide(client.get(run.id), await withOwnFiles(client, user, body, request), user.name);
      return { ok: true };
    },
  },
};
