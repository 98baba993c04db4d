// Serves the route table. Every check that keeps users apart is made here, so that no route can forget one.
import { Hono } from 'hono';
import { AgentError } from '../core/failure.js';
import type { Awaitable } from '../core/json.js';
import { servePage } from './page.js';
import { readBody, readQuery } from './read-request.js';
import { json, refusal } from './responses.js';
import { rowsOf, type AnyRoute, type Site } from './route.js';
import { ROUTES } from './routes/index.js';
import type { User } from './user.js';

export type Handler = (request: Request) => Promise<Response>;

async function answer(
  site: Site,
  route: AnyRoute,
  user: User,
  request: Request,
  { id, name }: Record<string, string>,
): Promise<Response> {
  const query = readQuery(route, request);
  // A body may take its time, and the id could pass to another tenant meanwhile. So the run is looked at last.
  const body = await readBody(route, request);
  const run = id === undefined ? undefined : await site.source.find(id, user);
  if (route.operator) user.mustOperate('This');
  const answered = await route.serve({ ...site, request, user, query, body, run, name });
  return route.stream ? (answered as Response) : json(answered);
}

export function serve(site: Site, identify: (request: Request) => Awaitable<User | undefined>): Handler {
  const { basePath = '', page } = site;
  const router = new Hono();
  for (const route of rowsOf(ROUTES)) {
    router.on(route.method, basePath + route.path, async ({ req }) => {
      try {
        const user = await identify(req.raw);
        if (!user) throw new AgentError('Unauthenticated', 'Sign in first.');
        return await answer(site, route, user, req.raw, req.param());
      } catch (error) {
        return refusal(error);
      }
    });
  }
  if (page) servePage(router, basePath);
  router.notFound(() =>
    refusal(new AgentError('NotFound', `There is no such route. See ${basePath}/api/openapi.json.`)),
  );
  router.onError(refusal);
  return async (request) => router.fetch(request);
}
