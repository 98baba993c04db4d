// An open page outlives the studio's server, and Temporal's.
import { join } from 'node:path';
import { expect, it, onTestFinished } from 'vitest';
import { startEmbeddedServer } from '../../src/server/embedded-server.js';
import { freePort } from '../../src/server/ports.js';
import { tempFolder } from '../support/folders.js';
import { follow, inBrowser, press, serveStudioApp, startStudio, textIn } from './studio-app.js';
import { OPENING } from './support-model.js';

const open = inBrowser();

it('says when a server is gone, and goes on where it was, with live text whole and an edit kept', async () => {
  const options = { dbFile: join(tempFolder(), 'temporal.db'), port: await freePort() };
  let temporal = await startEmbeddedServer(options);
  onTestFinished(() => temporal.stop());
  const app = await serveStudioApp({ address: temporal.address });
  onTestFinished(() => app.close());
  const port = `${await freePort()}`;
  const studio = await startStudio(app, '--port', port);
  const { page, context, go } = await open(studio.link);
  const [banner, live] = [page.locator('.offline'), page.locator('.streaming')];

  const release = app.holdModel();
  const run = await app.start('tickets', { orderId: 'A-2', complaint: '' });
  await go(`/runs/${run.id}`);
  await textIn(live).toBe(OPENING);
  studio.child.kill('SIGKILL');
  await textIn(banner).toContain('The server cannot be reached.');
  const again = await startStudio(app, '--port', port);
  await textIn(banner).toContain('a new link each time');
  const otherTab = await context.newPage();
  const listening = page.waitForResponse((response) => response.url().includes('/events') && response.ok());
  await otherTab.goto(again.link);
  await listening;
  await textIn(banner).toBe('');
  await textIn(live).toBe(OPENING);
  await otherTab.close();
  release();

  await follow(page, 'Review');
  await press(page, 'Edit');
  await page.getByLabel('Amount').fill('300');
  await temporal.stop();
  await textIn(banner).toContain('Trying again');
  temporal = await startEmbeddedServer(options);
  await textIn(banner).toBe('');
  await press(page, 'Approve with changes');
  await textIn(page.locator('.screen-head')).toContain('Completed');
  expect(await run.result()).toBe('We have refunded 300 EUR.');
});
