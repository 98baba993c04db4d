// The app's agents, and their open runs.
import { z } from 'zod';
import { AgentError } from '../../core/failure.js';
import { preview } from '../../core/text.js';
import { patient } from '../../host/patient-client.js';
import type { AppCatalog } from '../../operations/app-catalog.js';
import { loadAppSide } from '../../operations/load-app-side.js';
import * as answers from '../answers.js';
import { RUNS_PER_MIGRATION_PLAN, RUNS_PER_PAGE } from '../limits.js';
import type { Routes, Site } from '../route.js';
import { describeFor, isReserved } from '../sources/server-source.js';
import { positionsView } from '../views/positions.js';
import * as fields from './fields.js';
import { nextAfter } from './reading.js';

function isOffered({ agents }: Site, catalog: AppCatalog | undefined, name: string): boolean {
  return !isReserved(name) && (agents?.includes(name) ?? true) && (catalog?.app.agents.has(name) ?? true);
}

export function refuseUnofferedAgent(site: Site, catalog: AppCatalog | undefined, name: string): void {
  if (!isOffered(site, catalog, name))
    throw new AgentError('UnknownAgent', `There is no agent ${preview(name)}. Look for it in the list of agents.`);
}

export const agentRoutes: Routes<
  `GET /api/agents${'' | '/:name' | '/:name/positions'}` | 'POST /api/agents/:name/migration-plan'
> = {
  'GET /api/agents': {
    summary: "List the agents. Without the app's code, they are those of recent runs",
    answer: z.looseObject({ agents: z.array(answers.agentSummary) }),
    async serve(asked) {
      const { source, app, user, agents } = asked;
      const catalog = await app.ifLoaded();
      const ofRecentRuns = async (): Promise<string[]> =>
        (await source.list({ labels: user.labels, limit: RUNS_PER_PAGE.most })).map(({ agent }) => agent).sort();
      const names = new Set(agents ?? catalog?.app.agents.keys() ?? (await ofRecentRuns()));
      const offered = [...names].filter((name) => isOffered(asked, catalog, name));
      return { agents: offered.map((name) => catalog?.summary(name) ?? { name }) };
    },
  },

  'GET /api/agents/:name': {
    summary: "Read an agent's graph, contracts and schemas",
    answer: answers.agentView,
    async serve(asked) {
      const catalog = await asked.app.ifLoaded();
      refuseUnofferedAgent(asked, catalog, asked.name);
      return catalog?.agent(asked.name) ?? { name: asked.name };
    },
  },

  'GET /api/agents/:name/positions': {
    summary: "Count an agent's open runs at each node",
    answer: answers.positions,
    serve: ({ source, user, name }) => positionsView(source.client(), { agent: name, labels: user.labels }),
  },

  'POST /api/agents/:name/migration-plan': {
    summary: "Say what migrate would do to a page of an agent's open runs, and change nothing",
    operator: true,
    body: z.strictObject({
      allow: z.array(fields.name).optional(),
      accept: z.array(fields.name).optional(),
      after: fields.cursor,
    }),
    answer: answers.migrationPlans,
    async serve({ source, app, user, name, body: { after, allow, accept } }) {
      const client = source.client();
      const catalog = await app.needed();
      const runs = await source.list({
        agent: name,
        labels: user.labels,
        status: 'running',
        after,
        limit: RUNS_PER_MIGRATION_PLAN,
      });
      const next = nextAfter(runs, RUNS_PER_MIGRATION_PLAN);
      // A listing lags, and an id in it may be another tenant's by now.
      const found = await Promise.all(runs.map(({ id }) => describeFor(user, client, { workflowId: id })));
      const ids = found.flatMap((run) => (run && !run.closeTime ? [run.workflowId] : []));
      if (ids.length === 0) return { runs: [], warnings: [], next };
      const { migrateRuns } = await loadAppSide();
      const options = { ids, allow, accept, dryRun: true };
      return { ...(await migrateRuns(patient(client.client), client.taskQueue, catalog.app, options)), next };
    },
  },
};
