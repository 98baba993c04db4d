// Lists of runs, and one run's report and events.
import { z } from 'zod';
import type { AgentClient } from '../../client/agent-client.js';
import { decodeCursor } from '../../client/events/cursor.js';
import type { EventOptions, RunEvent } from '../../client/events/run-event.js';
import { AgentError } from '../../core/failure.js';
import { preview } from '../../core/text.js';
import type { RunSummary } from '../../record/list-runs.js';
import * as answers from '../answers.js';
import { RUNS_PER_PAGE } from '../limits.js';
import { PRIVATE_HEADERS } from '../responses.js';
import type { Routes } from '../route.js';
import { describeFor } from '../sources/server-source.js';
import type { FoundRun } from '../sources/source.js';
import type { User } from '../user.js';
import { ledgerView } from '../views/inbox.js';
import { callDetail, runView } from '../views/run-view.js';
import { spendView } from '../views/spend.js';
import { stepsOf } from '../views/steps.js';
import * as fields from './fields.js';

const latest = fields.toggle.describe(
  'Reads the run only since it last continued as new, and numbers its calls from there',
);

/** Where the next page starts, if this one is full. */
export function nextAfter(runs: readonly RunSummary[], limit: number): string | undefined {
  return runs.length === limit ? runs.at(-1)?.cursor : undefined;
}

/** A cursor names a segment, which may be of another tenant's run under the same id. */
async function refuseOthersCursor(
  client: AgentClient,
  user: User,
  { id, segmentId }: FoundRun,
  cursor: string,
): Promise<void> {
  const { run: runId } = decodeCursor(cursor);
  if (runId === segmentId || (await describeFor(user, client, { workflowId: id, runId }))) return;
  throw new AgentError(
    'InvalidInput',
    `The cursor is not one of the run ${preview(id)}, as the server has it. Watch from the start.`,
  );
}

/** A watcher with no cursor looks the id up again. From its first event on, it stays with that run. */
async function* eventsOf(
  client: AgentClient,
  user: User,
  run: FoundRun,
  options: EventOptions,
): AsyncIterable<RunEvent> {
  let isChecked = false;
  for await (const event of client.get(run.id).events(options)) {
    if (!isChecked) await refuseOthersCursor(client, user, run, event.cursor);
    isChecked = true;
    yield event;
  }
}

async function hasEventsAfter(client: AgentClient, { id }: FoundRun, after: string): Promise<boolean> {
  for await (const _event of client.get(id).events({ after, follow: false })) return true;
  return false;
}

export const readingRoutes: Routes<
  'GET /api/runs' | 'GET /api/usage' | `GET /api/runs/:id${'' | '/call' | '/step' | '/ledger' | '/events'}`
> = {
  'GET /api/runs': {
    summary: 'List runs: the open ones, and then the latest to end',
    query: z.object({
      ...fields.runFilter,
      status: answers.standing.optional(),
      waiting: fields.toggle,
      after: fields.cursor,
      limit: fields.limit(RUNS_PER_PAGE.most),
    }),
    answer: z.looseObject({ runs: z.array(answers.runSummary), next: z.string().optional() }),
    async serve({ source, user, query }) {
      const { status, waiting, after, limit = RUNS_PER_PAGE.usual } = query;
      const runs = await source.list({ ...fields.selectionOf(user, query), status, waiting, after, limit });
      return { runs, next: nextAfter(runs, limit) };
    },
  },

  'GET /api/usage': {
    summary: 'Sum what runs have used, in buckets of time',
    query: z.object({
      ...fields.runFilter,
      bucketMs: z.coerce.number().int().min(1).optional().describe("A bucket's length. The default is a day"),
    }),
    answer: answers.spend,
    serve: ({ source, user, query }) => spendView(source, fields.selectionOf(user, query), query.bucketMs),
  },

  'GET /api/runs/:id': {
    summary: 'Read a run, with its visits and calls in short',
    query: z.object({ latest }),
    answer: answers.runView,
    serve: async ({ run, query, temporalUi }) => runView(await run.stored(query.latest), temporalUi),
  },

  'GET /api/runs/:id/call': {
    summary: "Read one call whole, with a model's exact prompt",
    query: z.object({ call: z.string(), latest }),
    answer: answers.callDetail,
    serve: async ({ run, query }) => callDetail(await run.stored(query.latest), query.call),
  },

  'GET /api/runs/:id/step': {
    summary: "Read one visit's input, output and change to storage",
    query: z.object({ visit: z.string() }),
    answer: answers.step,
    async serve({ run, app, query }) {
      // A long run's latest segment is played from the state that it was given, which takes a fraction of the time.
      const recent = (await stepsOf(await run.stored(true), app)).get(query.visit);
      const beganEarlier = !recent || (!recent.known && recent.why === 'notReached');
      const step = beganEarlier ? (await stepsOf(await run.stored(), app)).get(query.visit) : recent;
      if (step) return step;
      throw new AgentError('NotFound', `The run has no visit ${preview(query.visit)}. Take an id from its visits.`);
    },
  },

  'GET /api/runs/:id/ledger': {
    summary: 'List the writes of a run and its sub-agents',
    answer: answers.ledger,
    serve: async ({ run, app }) => ledgerView(run, await app.ifLoaded()),
  },

  'GET /api/runs/:id/events': {
    summary: "Stream a run's events",
    query: z.object({
      after: z.string().optional().describe('A cursor. The header Last-Event-ID goes before it'),
      follow: fields.toggle,
      reasoning: fields.toggle,
    }),
    answer: answers.runEvent,
    stream: true,
    async serve({ source, streams, user, run, request, query }) {
      const client = source.client();
      const after = request.headers.get('last-event-id') || query.after;
      if (after !== undefined) {
        await refuseOthersCursor(client, user, run, after);
        // A browser's `EventSource` opens again every stream that closes, until it gets this status.
        if (!run.open && !(await hasEventsAfter(client, run, after)))
          return new Response(null, { status: 204, headers: PRIVATE_HEADERS });
      }
      return streams.respond(user, request, (signal) => eventsOf(client, user, run, { ...query, after, signal }));
    },
  },
};
