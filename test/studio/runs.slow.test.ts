// An engineer's way through the studio, in Chromium.
import { createHash } from 'node:crypto';
import { afterAll, beforeAll, expect, it } from 'vitest';
import { gate, startRestless, waitingFor } from '../support/people.js';
import { cookieOf, mount } from './mounted.js';
import { follow, inBrowser, press, serveStudioApp, startStudio, textIn, type StudioApp } from './studio-app.js';
import { OPENING, REST } from './support-model.js';

const open = inBrowser();
let app: StudioApp;
beforeAll(async () => void (app = await serveStudioApp()));
afterAll(() => app.close());

const openStudio = async () => open((await startStudio(app)).link);

it('takes a run from its start form, through live text and an edited approval, to its end, and steps back through it', async () => {
  const { page } = await openStudio();
  const [head, step] = [page.locator('.screen-head'), page.getByLabel('The chosen step')];
  await textIn(page.locator('main')).toContain('No runs yet');
  expect(page.url()).not.toContain('token');
  await follow(page, 'Start a run');
  await follow(page.getByRole('listitem').filter({ hasText: 'tickets' }), 'Start a run');
  await page.getByLabel('Order id').fill('A-2');
  await page.getByLabel('Complaint').fill('It never came.');
  const release = app.holdModel();
  await press(page, 'Start');

  await textIn(step.locator('.streaming')).toBe(OPENING);
  expect(await page.locator('.node.active').getAttribute('data-path')).toBe('ticket/singleRun/request');
  release();
  await textIn(head).toContain('Needs approval');
  await follow(page, 'Review');
  await press(page, 'Edit');
  await page.getByLabel('Amount').fill('-1');
  await press(page, 'Approve with changes');
  await textIn(page.getByRole('alert')).toContain('amount');
  await page.getByLabel('Amount').fill('450.50');
  await press(page, 'Approve with changes');
  await textIn(head).toContain('Completed');
  const run = app.client.get(await page.locator('h1').innerText());
  expect(await run.result()).toBe('We have refunded 450.5 EUR.');
  expect((await run.ledger()).map(({ args }) => args)).toEqual([{ orderId: 'A-2', amount: 450.5, currency: 'EUR' }]);
  await follow(page, 'Ledger');
  await textIn(page.locator('.ledger')).toMatch(/refund .* Done .* Approved by .* "amount": 450\.5/);

  await follow(page, 'Steps');
  await textIn(step).toMatch(/Input .*It never came.* Output We have refunded 450\.5 EUR/);
  await page.locator('[data-path="ticket/close"]').click();
  await textIn(step).toMatch(/ticket changed .* status \(differs\) "open" "closed"/);
  await page.keyboard.press('Tab');
  await page.getByRole('listbox').press('ArrowLeft');
  await textIn(step).toMatch(/^sendResults .* Storage No change/);
  expect(await page.locator('[data-path="ticket/close"]').getAttribute('class')).toContain('unvisited');
  await page.keyboard.press('ArrowDown');
  await page.waitForURL(/sendResults%231%3A1$/);
  await page.reload();
  await textIn(step.locator('.message')).toMatch(
    new RegExp(`^System You work in .* User Order A-2 for 900 EUR never arrived\\. Assistant ${REST} .* Tool results`),
  );
});

it('starts a run with a caller, seeded storage and uploaded files', async () => {
  const { page, go } = await openStudio();
  await go('/agents/expenses?tab=start');
  await page.getByLabel('Trip').fill('Bern');
  await page.getByLabel('Employee').fill('Zoë 李');
  await page.getByLabel('Per day').fill('80');
  const file = (name: string, text: string) => ({ name, mimeType: 'text/plain', buffer: Buffer.from(text) });
  await page.getByLabel('Attach').setInputFiles([file('wrong.txt', 'no'), file('hôtel.txt', '120 €')]);
  await textIn(page.locator('form .chip')).toBe('wrong.txt hôtel.txt');
  await press(page, 'Remove wrong.txt');
  await press(page, 'Start');
  await textIn(page.locator('.screen-head')).toContain('Completed');
  expect(await app.client.get(await page.locator('h1').innerText()).result()).toMatchObject({
    trip: 'Bern',
    caller: { employee: 'Zoë 李' },
    perDay: 80,
    receipts: [
      { name: 'hôtel.txt', size: 7, url: expect.stringContaining(createHash('sha256').update('120 €').digest('hex')) },
    ],
  });
});

it('shows the latest part of a run that has continued as new, then all of it, and follows it on', async () => {
  const run = await startRestless(app.client, 'tickets', { orderId: 'A-2', complaint: '' });
  const [request] = await waitingFor(run);
  const { page, go } = await openStudio();
  const earlier = gate();
  const wholeRun = `**/api/runs/${run.id}`;
  const error = { code: 'ServerUnavailable', message: 'The Temporal server did not answer.' };
  await page.route(wholeRun, (route) => earlier.opened.then(() => route.fulfill({ status: 503, json: { error } })));
  await go(`/runs/${run.id}`);
  const [main, timeline] = [page.locator('main'), page.getByRole('listbox')];
  await textIn(main).toContain('The rest is being read.');
  await textIn(timeline).toMatch(/^(?!.*find_order).*approval of refund/);
  earlier.open();
  await textIn(main).toContain(`The rest could not be read. ${error.message}`);
  await textIn(timeline).toContain('approval of refund');
  await page.unroute(wholeRun);
  await textIn(timeline).toMatch(/find_order.*approval of refund/);
  await textIn(main).not.toContain('The rest');
  await run.approve(request!.id);
  await textIn(main).toMatch(/Completed .* close .* We have refunded 900 EUR/);
});

it('shows the plan of a resume first, and pays nothing twice', async () => {
  app.world.ratesAreDown = true;
  const run = await app.start('monthEnd', { supplier: 'Alpen AG', amount: 400 });
  await expect(run.result()).rejects.toThrow('The rates are down');
  const { page, go } = await openStudio();
  await go('/runs?status=failed');
  await follow(page, run.id);
  await textIn(page.getByRole('alert')).toMatch(/ToolFailed .*The rates are down/);
  await textIn(page.getByLabel('The chosen step')).toMatch(/^book .* Input .*TX-1/);

  app.world.ratesAreDown = false;
  await press(page, 'Resume…');
  const dialog = page.getByRole('dialog');
  await textIn(dialog).toContain('transfer monthEnd/payout/payout/pay Not repeated');
  await textIn(dialog).toContain('fetch_rate monthEnd/payout/payout/book Runs again');
  await dialog.getByText('Options').click();
  await dialog.getByLabel('More iterations').fill('5');
  expect(await dialog.getByRole('button', { name: 'Resume' }).count()).toBe(0);
  await press(dialog, 'Show the plan');
  await textIn(dialog).toContain('iterations +5');
  expect((await run.inspect()).status).toBe('failed');
  await press(dialog, 'Resume');
  await textIn(page.locator('.screen-head')).toContain('Completed');
  await textIn(page.getByLabel('The chosen step')).toContain('Booked 800 EUR as TX-1.');
  expect(app.paidTo('Alpen AG')).toBe(1);
});

it('keeps the list live and filtered, counts open runs on the graph, plans a migration, and cancels', async () => {
  const { page, go } = await openStudio();
  const rows = page.locator('.runs tbody tr');
  await page.getByLabel('Labels').fill('shop=bern');
  await page.keyboard.press('Enter');
  await textIn(page.locator('main')).toContain('No run fits these filters');
  const ticket = (orderId: string) => app.start('tickets', { orderId, complaint: '' }, { shop: 'bern' });
  const [small, large] = await Promise.all([ticket('A-1'), ticket('A-2')]);
  await Promise.all([small.result(), waitingFor(large)]);
  await textIn(rows).toMatch(new RegExp(`^${large.id} Needs approval .*${small.id} Completed`));
  await page.getByLabel('Started').selectOption('24h');
  await textIn(page.getByLabel('Spend')).toMatch(/Runs 2 Model calls 3 .* Cost 0\.0300/);
  await page.getByLabel('Status').selectOption('completed');
  await expect.poll(() => rows.getByRole('link').allInnerTexts()).toEqual([small.id]);
  await expect.poll(() => page.url()).toContain('?labels=shop%3Dbern&time=24h&status=completed');

  await go('/agents/tickets');
  await expect.poll(() => page.locator('[data-path="ticket/singleRun/execute"] .tally').textContent()).toBe('1');
  await textIn(page.locator('.contracts')).toContain('close ticket ticket');
  await follow(page, 'Migration');
  await textIn(page.locator('main')).toContain(`${large.id} Fits as it is`);
  await follow(page, large.id);
  await press(page, 'Cancel…');
  await press(page, 'Cancel the run');
  await textIn(page.locator('.screen-head')).toContain('Cancelled');
  expect(await large.ledger()).toEqual([]);
});

it('chats, with live text, approvals that keep their place, and a turn that is stopped', async () => {
  const { page, go } = await openStudio();
  const log = page.getByRole('log');
  await go('/agents/desk?tab=chat');
  const say = async (text: string) => {
    await page.getByLabel('Message').fill(text);
    await page.keyboard.press('Enter');
  };
  await say('Hello');
  await textIn(log).toBe('Hello Hello');
  const release = app.holdModel();
  await say('Where is A-2?');
  await textIn(log.locator('.streaming')).toBe(OPENING);
  release();
  await press(log, 'Decline…');
  await page.getByLabel('Reason').fill('It is on its way');
  await press(log, 'Decline');
  await textIn(log).toMatch(/Request denied .*No refund: .*It is on its way/);
  await textIn(log.getByRole('article')).toBe('');
  const whole = await log.innerText();
  await page.reload();
  await expect.poll(() => log.innerText()).toBe(whole);

  await say('And A-4 and A-5?');
  const cards = log.getByRole('article');
  await textIn(cards).toMatch(/A-4.*A-5/);
  await cards.first().getByRole('button', { name: 'Approve' }).scrollIntoViewIfNeeded();
  const place = await cards.last().boundingBox();
  await press(cards.first(), 'Approve');
  await textIn(log).toMatch(/You approved this.*Request approved/);
  expect(await cards.last().boundingBox()).toEqual(place);
  await press(cards.last(), 'Approve');
  await textIn(log).toMatch(/We have refunded 900 EUR\.$/);

  app.holdModel();
  await say('And A-6?');
  await textIn(log.locator('.streaming')).toBe(OPENING);
  await press(page, 'Stop');
  await textIn(page.locator('.composer')).not.toContain('Stop');
  await textIn(log).toMatch(/And A-6\? Stopped\.$/);
  await say('Thanks');
  await textIn(log).toMatch(/Thanks Thanks$/);
});

it('lets a browser’s own EventSource stop at the end of a run', async () => {
  const run = await app.start('tickets', { orderId: 'A-3', complaint: '' });
  const cookies = [cookieOf({ name: 'ana' })];
  const { page } = await open((await mount(app, { app: undefined })).url, { storageState: { cookies, origins: [] } });
  const types = await page.evaluate((id) => {
    const source = new EventSource(`api/runs/${id}/events`);
    const seen: string[] = [];
    source.onmessage = ({ data }) => seen.push(JSON.parse(data).type);
    return new Promise<string[]>((resolve) => {
      source.onerror = () => source.readyState === EventSource.CLOSED && resolve(seen);
    });
  }, run.id);
  expect(types.slice(types.indexOf('end'))).toEqual(['end']);
});
