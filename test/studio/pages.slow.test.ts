// What the studio does with others' text, and its pages in one file.
import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { pathToFileURL } from 'node:url';
import type { Page } from 'playwright-core';
import { afterAll, beforeAll, expect, it } from 'vitest';
import { singleFilePage } from '../../src/http/single-file-page.js';
import { onSuiteServer, polder } from '../support/cli.js';
import { tempFolder } from '../support/folders.js';
import { waitingFor } from '../support/people.js';
import { reportWith } from './backtest-report.js';
import { APP, follow, inBrowser, press, serveStudioApp, startStudio, textIn, type StudioApp } from './studio-app.js';

const MARKUP = '</script><img src="/loaded.png"><b>bold</b> ![](/loaded.png)';

const open = inBrowser();
let app: StudioApp;
beforeAll(async () => void (app = await serveStudioApp()));
afterAll(() => app.close());

/** The markup is on the screen as text, and has made no element. */
async function showsAsText(page: Page, part = 'main') {
  await textIn(page.locator(part)).toContain('<img src=');
  await textIn(page.locator('.loading')).toBe('');
  expect(await page.locator('img, b:text-is("bold"), b:text-is("code"), b:text-is("description")').count()).toBe(0);
}

async function stepsShowAsText(page: Page) {
  const rows = page.getByRole('option');
  await expect.poll(() => rows.count()).toBe(7);
  for (const row of await rows.all()) {
    await row.click();
    await showsAsText(page, '.step-pane');
  }
  for (const tab of ['Ledger', 'Details']) {
    await follow(page, tab);
    await showsAsText(page, '.tabs ~ *');
  }
}

it('shows markup as text on every screen, and loads nothing that it names', async () => {
  const id = `${MARKUP}?#%`;
  const run = await app.client.start('parrot', MARKUP, { id, labels: { note: MARKUP } });
  await waitingFor(run, 2);
  const { page, requests, go } = await open((await startStudio(app)).link);
  for (const view of [
    '/agents',
    '/agents/parrot',
    '/agents/parrot?tab=start',
    '/agents/parrot?tab=migration',
    '/inbox',
  ]) {
    await go(view);
    await showsAsText(page);
  }
  await press(page, 'Approve');
  await page.getByRole('radio').first().check();
  await press(page, 'Send answer');
  await expect(run.result()).rejects.toThrow(MARKUP);
  await go('/runs');
  await showsAsText(page, '.runs');
  await follow(page, id);
  await textIn(page.locator('h1')).toBe(id);
  await showsAsText(page, '[role=alert]');
  await stepsShowAsText(page);

  await go('/agents/desk?tab=chat');
  await page.getByLabel('Message').fill(`${MARKUP} 1\u202e009`);
  await press(page, 'Send');
  await textIn(page.getByRole('log')).toBe(`${MARKUP} 1\\u202e009 ${MARKUP} 1\\u202e009`);

  await go('/backtests');
  const choose = (text: string) =>
    page
      .getByLabel('Open a file')
      .setInputFiles({ name: 'a.json', mimeType: 'application/json', buffer: Buffer.from(text) });
  await choose('{}');
  await textIn(page.getByRole('alert')).toContain('a.json is not a back-test’s report');
  await choose(`\ufeff${JSON.stringify(reportWith(MARKUP))}`);
  await showsAsText(page);
  await follow(page.locator('.write-change'), `ticket-2 ${MARKUP}`);
  await showsAsText(page, '.sides');
  expect(requests.filter((url) => new URL(url).pathname.endsWith('/loaded.png'))).toEqual([]);

  const file = join(tempFolder(), 'run.html');
  expect(
    await polder(['inspect', id, '--html', file, '--app', APP], { env: onSuiteServer(app.taskQueue) }),
  ).toMatchObject({ code: 0 });
  const saved = await open(pathToFileURL(file).href);
  await stepsShowAsText(saved.page);
  expect([saved.requests, await saved.page.getByRole('button', { name: 'Resume' }).count()]).toEqual([
    [pathToFileURL(file).href],
    0,
  ]);
});

it('puts a back-test into one file: changed writes first, and a case’s two runs side by side', async () => {
  const file = join(tempFolder(), 'report.html');
  writeFileSync(file, singleFilePage({ backtest: reportWith('sorry') }));
  const { page } = await open(pathToFileURL(file).href);
  await textIn(page.locator('.report h2')).toBe('Changed writes 1 Scores Cases');
  await textIn(page.locator('.write-change .differs')).toBe('amount (differs) 900 450');
  await textIn(page.locator('.linked tbody')).toMatch(/^ticket-2 sorry Changed .* ticket-1 Same/);
  await follow(page.locator('.linked'), 'ticket-2 sorry');
  const calls = page.locator('section', { has: page.getByRole('heading', { name: 'Calls' }) });
  await textIn(calls.locator('.differs')).toMatch(
    /^– model demo\/support ticket\/review live .*"amount":900.*simulated .*"amount":450/,
  );
  await textIn(calls.locator('tbody tr:not(.differs)')).toMatch(/^read find_order .* read find_order/);
});

it('says of each change in a back-test what it is', async () => {
  const report = reportWith('sorry');
  const write = { tool: 'refund', node: 'ticket/pay', before: { args: { id: 'A-2', amount: 900 } } };
  const approval = { kind: 'approval', node: 'ticket/pay', tool: 'refund', args: { amount: 900 } } as const;
  Object.assign(report.cases[1]!.changes, {
    writes: [
      { ...write, after: { args: { amount: 900, id: 'A-2' } }, needsApproval: true },
      { ...write, after: { args: { amount: 950, id: 'A-2' } }, needsApproval: true },
      { ...write, after: write.before, overtakes: 'reserve' },
      write,
    ],
    requests: [
      { ...approval, action: 'approve', dropped: true },
      { kind: 'question', node: 'ticket/pay', question: MARKUP },
    ],
  });
  const file = join(tempFolder(), 'report.html');
  writeFileSync(file, singleFilePage({ backtest: report }));
  const { page } = await open(pathToFileURL(file).href);
  async function namesEachChange() {
    await textIn(page.locator('.write-change .badge')).toBe(
      'Would need approval Other arguments Would need approval Now before reserve No longer made',
    );
    await textIn(page.locator('.request-change')).toMatch(
      /^Approval of refund No longer asked .* New Nobody has answered/,
    );
    await showsAsText(page);
  }
  await namesEachChange();
  await follow(page.locator('.linked'), 'ticket-2 sorry');
  await textIn(page.locator('h1')).toContain('ticket-2');
  await namesEachChange();
});
