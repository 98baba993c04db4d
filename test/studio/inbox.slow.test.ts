// A manager's way through the inbox: on a phone, behind a team's own sign-in.
import { afterAll, beforeAll, expect, it } from 'vitest';
import { ACTIVITY } from '../../src/format/names.js';
import { waitingFor } from '../support/people.js';
import { cookieOf, mount } from './mounted.js';
import { inBrowser, PHONE, press, serveStudioApp, textIn, type StudioApp } from './studio-app.js';

const open = inBrowser();
let app: StudioApp;
beforeAll(async () => void (app = await serveStudioApp()));
afterAll(() => app.close());

async function openInbox(name: string, shop: string | undefined, roles: string[] = [], options = {}) {
  const { url } = await mount(app, options);
  const cookies = [cookieOf({ name, roles, labels: shop ? { shop } : undefined })];
  return open(url, { ...PHONE, timezoneId: 'Europe/Zurich', storageState: { cookies, origins: [] } });
}

const ticket = (shop: string) => app.start('tickets', { orderId: 'A-2', complaint: '' }, { shop });

it('asks for a sign-in, and then shows only the inbox of that user', async () => {
  const [own, other] = await Promise.all([ticket('bern'), ticket('basel')]);
  await Promise.all([waitingFor(own), waitingFor(other)]);
  const { page, context, go } = await open((await mount(app)).url, PHONE);
  await textIn(page.getByRole('alert')).toContain('You are not signed in');
  await context.addCookies([cookieOf({ name: 'ben', labels: { shop: 'bern' } })]);
  const cards = page.getByRole('article');
  await textIn(cards).toMatch(
    /^Approval For finance Due in 2 days Refund .* Order id A-2 Amount 900 Currency EUR Only finance/,
  );
  expect([await cards.count(), await page.getByRole('navigation').count()]).toEqual([1, 0]);

  await context.addCookies([cookieOf({ name: 'ana', roles: ['finance'], labels: { shop: 'bern' } })]);
  await go(`/inbox/${own.id}`);
  await press(page, 'Approve');
  await textIn(cards).toContain('You approved this.');
  await own.result();
  expect(await own.ledger()).toMatchObject([{ args: { amount: 900 }, approvedBy: 'ana' }]);
  expect(await page.locator('main').evaluate((main) => main.scrollWidth - main.clientWidth)).toBe(0);
});

it('moves no card when others come and go', async () => {
  const first = await ticket('chur');
  const [request] = await waitingFor(first);
  const { page } = await openInbox('ana', 'chur', ['finance']);
  const cards = page.getByRole('article');
  await textIn(cards).toContain(first.id);
  const second = await ticket('chur');
  await textIn(cards.nth(1)).toContain(second.id);
  const place = await cards.nth(1).boundingBox();
  await first.deny(request!.id);
  await textIn(cards.first()).toContain('This no longer needs an answer.');
  expect(await cards.nth(1).boundingBox()).toEqual(place);
});

it('edits an approval on a server that lacks the app’s code', async () => {
  const run = await ticket('thun');
  const { page } = await openInbox('ana', 'thun', ['finance'], { app: undefined });
  await page.getByText('What the task was given').click();
  await textIn(page.locator('footer')).toContain('Order id A-2');
  await press(page, 'Edit');
  await page.getByLabel('Amount').fill('300');
  await press(page, 'Approve with changes');
  expect(await run.result()).toBe('We have refunded 300 EUR.');
});

it('answers with a form from the schema, and rounds or guesses no number', async () => {
  const run = await app.start('onboarding', 'Alpen AG', { shop: 'genf' });
  const { page } = await openInbox('ana', 'genf');
  await textIn(page.getByRole('article')).toContain('Supplier Alpen AG Country Switzerland Expected volume 120000');
  await page.getByLabel('No', { exact: true }).check();
  await page.getByLabel('Account').fill('9007199254740993');
  await page.getByLabel('From').fill('2030-01-31T09:00');
  for (const [index, name] of ['Ada', 'Bo'].entries()) {
    await press(page, 'Add to Contacts');
    await page.getByLabel('Name').nth(index).fill(name);
  }
  await press(page, 'Remove Contacts 1');
  await page.getByLabel('invoice').check();

  const limit = page.getByLabel('Credit limit');
  await limit.fill('1,200');
  await press(page, 'Send answer');
  expect(await limit.evaluate((input: HTMLInputElement) => input.validationMessage)).toContain('no other separator');
  await limit.fill('9007199254740993');
  await press(page, 'Send answer');
  await textIn(page.getByRole('alert')).toContain('would be rounded');
  await limit.fill('1200');
  await press(page, 'Send answer');
  expect(await run.result()).toEqual({
    accepted: false,
    creditLimit: 1200,
    account: 9007199254740993n,
    from: new Date('2030-01-31T08:00:00Z'),
    contacts: [{ name: 'Bo' }],
    payment: { method: 'invoice', days: 30 },
    remark: null,
  });
});

it('settles doubtful payments, of a run that is open and of runs that have failed', async () => {
  const suppliers = ['Paid AG', 'Unpaid AG', 'Open AG'];
  app.world.timeouts.push(...suppliers);
  const pay = (agent: string, supplier: string) => app.start(agent, { supplier, amount: 5 }, { shop: 'zug' });
  const [paid, unpaid, standing] = await Promise.all([
    pay('payout', 'Paid AG'),
    pay('payout', 'Unpaid AG'),
    pay('standingOrder', 'Open AG'),
  ]);
  for (const run of [paid, unpaid]) await expect(run.result()).rejects.toThrow('504');
  await expect.poll(() => standing.ledger()).toMatchObject([{ inDoubt: true }]);
  const { page, go } = await openInbox('ana', 'zug', ['operator']);
  const [ofPaid, ofUnpaid, ofOpen] = suppliers.map((name) =>
    page.getByRole('article').filter({ has: page.getByText(name, { exact: true }) }),
  );

  await press(ofPaid!, 'It went through');
  await ofPaid!.getByLabel('Reference').fill('TX-77');
  await press(ofPaid!, 'Continue');
  await textIn(ofPaid!).toContain('Nothing that it has done is done twice.');
  await press(ofPaid!, 'Confirm');
  await textIn(ofPaid!).toContain('Recorded: it went through.');
  expect(await paid.result()).toBe('Booked 10 EUR as TX-77.');

  await press(ofUnpaid!, 'It did not');
  await textIn(ofUnpaid!).toContain('These are tried again: Transfer.');
  expect(app.paidTo('Unpaid AG')).toBe(1);
  await press(ofUnpaid!, 'Confirm');
  await textIn(ofUnpaid!).toContain('Recorded: it did not go through.');
  expect(await unpaid.result()).toBe('Booked 10 EUR as TX-1.');

  await go(`/inbox/${standing.id}`);
  await textIn(page.getByRole('heading')).toMatch(/standingOrder\S+ Did “Transfer” go through\?$/);
  await press(ofOpen!, 'It did not');
  await press(ofOpen!, 'Confirm');
  await expect.poll(() => standing.ledger()).toMatchObject([{ status: 'failed', settledBy: 'ana' }]);
  expect(suppliers.map(app.paidTo)).toEqual([1, 2, 1]);
});

it('shows a doubtful undo and an expired history, and offers no answer that would say something else', async () => {
  const { workflow, workflowService } = app.client.client;
  const undoing = await app.start('deposit', { supplier: 'Sold AG', amount: 5 });
  // Its second attempt waits, so no worker reads the first before that is deleted.
  const expired = await workflow.start('onboarding', {
    workflowId: `expired-${app.taskQueue}`,
    taskQueue: app.taskQueue,
    args: ['Alpen AG'],
    workflowRunTimeout: '1s',
    retry: { initialInterval: '1 hour', maximumInterval: '1 hour' },
  });
  await expect.poll(async () => JSON.stringify(await undoing.handle.fetchHistory())).toContain(ACTIVITY.undo);
  await undoing.handle.terminate();
  const { workflowId, firstExecutionRunId: runId } = expired;
  await expect.poll(async () => (await expired.describe()).runId).not.toBe(runId);
  await workflowService.deleteWorkflowExecution({ namespace: 'default', workflowExecution: { workflowId, runId } });
  await expect.poll(() => app.client.get(workflowId).ledger(), { timeout: 120_000 }).toMatchObject([{ tool: '*' }]);

  const { page, go } = await openInbox('ana', undefined, ['operator']);
  const cards = page.getByRole('article').filter({ hasText: 'Outcome unknown' });
  await textIn(cards).toMatch(/What has this task done\? .* Missing the history .* with “polder settle”/);
  await textIn(cards).toMatch(/Was “Transfer” undone\? .* Sold AG .* with “polder resume --settle”/);
  expect(await cards.getByRole('button').count()).toBe(0);
  await go(`/inbox/${undoing.id}`);
  await textIn(cards.getByRole('heading')).toBe('Was “Transfer” undone?');

  const error = { code: 'RequestFailed', message: 'The request failed.' };
  await page.route('**/ledger', (route) => route.fulfill({ status: 500, json: { error } }));
  await page.reload();
  await textIn(page.locator('main')).toContain('Unknown outcomes could not be looked for. The request failed.');
});
