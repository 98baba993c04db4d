// The ways to mount the handler that docs/http.md shows.
import { createServer } from 'node:http';
import { getRequestListener } from '@hono/node-server';
import { Hono } from 'hono';
import type { AgentClient } from 'polder/client';
import { createHandler } from 'polder/http';

type SignIn = (request: Request) => Promise<{ email: string; roles: string[]; company: string } | undefined>;

export function handlerFor(client: AgentClient, signedIn: SignIn) {
  // #region handler
  const handler = createHandler({
    client,
    agents: ['claim', 'chat'],
    basePath: '/ops',
    page: 'inbox',
    async authenticate(request) {
      const user = await signedIn(request);
      return user && { name: user.email, roles: user.roles, labels: { company: user.company } };
    },
  });
  // #endregion
  return handler;
}

export function inHono(handler: ReturnType<typeof createHandler>) {
  // #region hono
  const app = new Hono().all('/ops/*', (context) => handler(context.req.raw));
  // #endregion
  return createServer(getRequestListener(app.fetch));
}

export function inNode(handler: ReturnType<typeof createHandler>) {
  // #region node
  const server = createServer(getRequestListener(handler));
  // #endregion
  return server;
}
