// All routes: the app's own two, and Polder's HTTP API with the inbox under /ops.
import { Hono } from 'hono';
import type { ModelId } from 'polder';
import type { AgentClient } from 'polder/client';
import { createHandler } from 'polder/http';
import { settings } from '../settings.js';
import { invoiceRoutes } from './invoices.js';
import { signedIn, signIn } from './users.js';
import { webhookRoutes } from './webhook.js';

export function createSite(client: AgentClient, model?: ModelId) {
  const ops = createHandler({
    client,
    app: settings.appFolder,
    // No run is started here. Invoices come through /invoices.
    agents: [],
    basePath: '/ops',
    page: 'inbox',
    authenticate(request) {
      const user = signedIn(request);
      return user && { name: user.name, roles: user.roles, labels: { tenant: user.tenant } };
    },
  });

  return new Hono()
    .route('/sign-in', signIn)
    .route('/invoices', invoiceRoutes(client, model))
    .route('/webhooks', webhookRoutes(client, settings.webhookSecret))
    .all('/ops/*', (context) => ops(context.req.raw));
}
