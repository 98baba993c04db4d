// `npm run payables [-- --model MODEL]` starts every part on this machine, and sends the sample invoices.
import { once } from 'node:events';
import { createServer } from 'node:http';
import { join } from 'node:path';
import { parseArgs } from 'node:util';
import { getRequestListener } from '@hono/node-server';
import type { ModelId } from 'polder';
import { AgentClient } from 'polder/client';
import { openDatabase } from '../books/database.js';
import { bankUrl, settings, webUrl } from '../settings.js';
import { createSite } from '../web/site.js';
import { USERS } from '../web/users.js';
import { BankAccounts } from './bank-accounts.js';
import { DemoBank } from './bank.js';
import { startPolderDev } from './polder-dev.js';
import { sendSamples } from './samples.js';
import { seed } from './seed.js';

/** The demo has no passwords, so no other machine may reach it, nor another site under its own name. */
async function serveOnLoopback(port: number, routes: { fetch: Parameters<typeof getRequestListener>[0] }) {
  const listener = getRequestListener((request, bindings) => {
    const isLocal = ['127.0.0.1', 'localhost'].includes(new URL(request.url).hostname);
    return isLocal ? routes.fetch(request, bindings) : new Response('Forbidden.\n', { status: 403 });
  });
  const server = createServer(listener).on('error', ({ message }) => {
    console.error(`${message}. Stop what has that port, or set WEB_PORT and BANK_PORT.`);
    process.exit(1);
  });
  await once(server.listen(port, '127.0.0.1'), 'listening');
}

const model = parseArgs({ options: { model: { type: 'string' } } }).values.model as ModelId | undefined;

const database = openDatabase(join(settings.dataFolder, 'books.db'));
seed(database);
database.close();

const bank = new DemoBank(new BankAccounts(join(settings.dataFolder, 'bank.db')));
await serveOnLoopback(settings.bankPort, bank.routes());

const studioLink = await startPolderDev(settings.appFolder);
const client = await AgentClient.connect({ app: settings.appFolder });
await serveOnLoopback(settings.webPort, createSite(client, model));
void bank.clearAndAnnounce(`${webUrl}/webhooks/bank`, settings.webhookSecret);

if ((await client.list({ limit: 1 })).length > 0)
  console.log(`This goes on from last time. To start afresh, stop it and delete ${settings.dataFolder}\n`);
await sendSamples(client);

console.log();
for (const { name, tenant, roles } of USERS.filter(({ roles }) => roles.length > 0))
  console.log(`${`Inbox of ${tenant}'s ${roles[0]}`.padEnd(29)} ${webUrl}/sign-in/${name}`);
console.log(`${"The bank's statement".padEnd(29)} ${bankUrl}/statement`);
console.log(`${'The studio'.padEnd(29)} ${studioLink}`);
