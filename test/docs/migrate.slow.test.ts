// The session at the top of docs/changing-graphs.md prints what the page says.
import { randomUUID } from 'node:crypto';
import { cpSync, readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, it, onTestFinished, vi } from 'vitest';
import { serve } from '../support/apps.js';
import { onSuiteServer, polder } from '../support/cli.js';
import { tempFolder } from '../support/folders.js';

const APP = 'test/apps/invoices';
const page = readFileSync('docs/changing-graphs.md', 'utf8');
const taskQueue = randomUUID();

function appWith(agents: string) {
  const folder = tempFolder();
  cpSync(APP, folder, { recursive: true });
  writeFileSync(join(folder, 'agents.ts'), agents);
  return folder;
}

async function expectPageToShow(command: string, app: string) {
  const { stdout } = await polder([...command.split(' '), '--app', app], { env: onSuiteServer(taskQueue) });
  expect(page).toContain(`$ polder ${command}\n${stdout}\`\`\``);
}

it('refuses, plans and migrates two invoices as the page shows', async () => {
  const earlier = await serve(appWith(readFileSync(`${APP}/earlier.ts`, 'utf8')), { worker: { taskQueue } });
  const run = await earlier.client.start('invoice', 400, { id: 'invoice-17' });
  await earlier.client.start('invoice', 250, { id: 'invoice-18' });
  const request = await vi.waitUntil(async () => (await run.pending())[0], { timeout: 60_000 });
  await expect.poll(() => earlier.client.list({ waiting: true })).toHaveLength(2);
  await earlier.close();
  const deployed = await serve(APP, { worker: { taskQueue } });
  onTestFinished(() => deployed.close());

  const undeclared = readFileSync(`${APP}/agents.ts`, 'utf8').replace(".renamedFrom('review')", '');
  await expectPageToShow('migrate invoice-17', appWith(undeclared));
  await expectPageToShow('migrate --all --dry-run', APP);
  await expectPageToShow('migrate --all', APP);

  const moved = deployed.client.get(run.id);
  await moved.answer(request.id, 'Yes.');
  expect([await moved.result(), (await moved.ledger()).length]).toEqual(['Booked 400.', 1]);
}, 240_000);
