import { randomUUID } from 'node:crypto';
import { once } from 'node:events';
import { rm } from 'node:fs/promises';
import { createServer, type IncomingMessage, type ServerResponse } from 'node:http';
import type { AddressInfo } from 'node:net';
import { Readable } from 'node:stream';
import { buffer } from 'node:stream/consumers';
import { pipeline } from 'node:stream/promises';
import { build } from 'esbuild';
import type { Browser } from 'playwright-core';
import { handleChatRequest } from 'polder/client';
import { afterAll, beforeAll, expect, it, onTestFinished } from 'vitest';
import { ModelError } from '../../src/models/gateway.js';
import { launchChromium } from '../support/browser.js';
import { projectRoot } from '../support/folders.js';
import { gate } from '../support/people.js';
import { paying, serveChat } from './chat-app.js';

let app: Awaited<ReturnType<typeof serveChat>>;
let browser: Browser;
let script: string;

async function route(incoming: IncomingMessage, out: ServerResponse) {
  const { method, url = '', headers } = incoming;
  if (url === '/page.js') return out.writeHead(200, { 'content-type': 'text/javascript' }).end(script);
  if (!url.startsWith('/api/chat')) return out.end('<!doctype html><body><script src="/page.js"></script>');
  const body = method === 'POST' ? await buffer(incoming) : undefined;
  const request = new Request(`http://localhost${url}`, { method, headers: headers as HeadersInit, body });
  const response = await handleChatRequest(app.client, 'chat', request, {
    id: (id) => id,
    userApproves: true,
    by: 'ana',
  });
  out.writeHead(response.status, Object.fromEntries(response.headers));
  return response.body ? pipeline(Readable.fromWeb(response.body as never), out) : out.end();
}
const server = createServer((incoming, out) => void route(incoming, out).catch(() => out.destroy()));

beforeAll(async () => {
  const entryPoints = [`${projectRoot}test/apps/chat/page.jsx`];
  [app, browser, script] = await Promise.all([
    serveChat(),
    launchChromium(),
    build({ entryPoints, bundle: true, write: false, jsx: 'automatic' }).then((built) => built.outputFiles[0]!.text),
    once(server.listen(0, '127.0.0.1'), 'listening'),
  ]);
});
afterAll(async () => {
  await browser.close();
  server.close();
  await app.close();
  await rm(`${projectRoot}test/apps/chat/.polder`, { recursive: true, force: true });
});

async function open(query = '') {
  const id = randomUUID();
  const page = await browser.newPage();
  const run = app.client.get(id);
  onTestFinished(() => page.close().then(() => run.cancel()));
  const reconnected = page.waitForResponse(/\/stream$/);
  await page.goto(`http://127.0.0.1:${(server.address() as AddressInfo).port}/${query}#${id}`);
  expect((await reconnected).status()).toBe(204);
  const click = (name: string) => page.getByRole('button', { name, exact: true }).click();
  const seen = async () => [await page.locator('output').textContent(), await page.locator('main p').allTextContents()];
  return {
    page,
    run,
    click,
    paid: () => app.paidBy(id),
    type: (text: string, button = 'Send') =>
      page
        .getByLabel('Message')
        .fill(text)
        .then(() => click(button)),
    shows: (lines: unknown[], status: unknown = 'ready') => expect.poll(seen).toEqual([status, lines]),
  };
}

const texts = () => app.lastPrompt().map((message) => (message.role === 'tool' ? 'results' : message.text));

it('shows two equal replies, and answers an edit and a regenerate without the turn that they replace', async () => {
  const { type, click, shows } = await open();
  const first = ['Paris', 'You said Paris'];
  await type('Paris');
  await shows(first);
  await type('Paris');
  await shows([...first, ...first]);
  for (const city of ['Rome', 'Paris']) {
    await type(city, 'Edit');
    await shows([...first, city, `You said ${city}`]);
    expect(texts()).toEqual([...first, city]);
  }

  let takes = 0;
  const question = app.script(async () => ({ text: `Take ${++takes}` }));
  await type(question, 'Edit');
  for (const take of [1, 2, 3]) {
    await shows([...first, question, `Take ${take}`]);
    if (take < 3) await click('Regenerate');
  }
});

it('pays once through a regenerate and an edit, says so, and pays again for a new message', async () => {
  const { type, click, shows, paid } = await open();
  await type(paying(40));
  await shows([paying(40), 'tool-pay 40 output-available', 'paid 40']);
  await click('Regenerate');
  await shows([paying(40), 'data-polder.standing', 'paid 40']);
  await type(paying(50), 'Edit');
  const edited = [paying(50), 'data-polder.standing', expect.stringContaining('"pay" was not run')];
  await shows(edited);
  expect(texts()[0]).toContain('pay({"amount":40}) gave "paid 40"');
  expect(paid()).toEqual([40]);

  await type(paying(50));
  await shows([...edited, paying(50), 'tool-pay 50 output-available', 'paid 50']);
  expect(paid()).toEqual([40, 50]);
});

it('asks for approvals in tool parts, over a reload, and goes on in the same message', async () => {
  const { page, run, type, click, shows, paid } = await open();
  const message = paying(10, 200, 300);
  const before = [message, 'tool-pay 10 output-available'];
  await type(message);
  await expect.poll(() => page.getByRole('button', { name: /Approve/ }).count()).toBe(2);
  await expect.poll(paid).toEqual([10]);
  await Promise.all([page.waitForResponse(/\/stream$/).then((response) => response.finished()), page.reload()]);
  await click('Approve 200');
  await click('Deny 300');

  const ended = [...before, 'tool-pay 200 output-available', 'tool-pay 300 output-denied'];
  const reply = 'paid 10 | paid 200 | The request to run "pay" was denied by ana';
  await expect
    .poll(async () => (await page.locator('main p').allTextContents()).sort())
    .toEqual([...ended, reply].sort());
  await shows(expect.any(Array));
  expect(await page.locator('hr').count()).toBe(2);
  expect(await run.ledger()).toMatchObject([{ args: { amount: 10 } }, { args: { amount: 200 }, approvedBy: 'ana' }]);
});

it('withdraws the approval of a message that is edited, and asks again for the new arguments', async () => {
  const { type, click, shows, paid } = await open();
  await type(paying(200));
  await shows([paying(200), 'tool-pay 200 approval-requested']);
  await type(paying(900), 'Edit');
  await shows([paying(900), 'tool-pay 900 approval-requested']);
  expect(paid()).toEqual([]);
  await click('Approve 900');
  await shows([paying(900), 'tool-pay 900 output-available', 'paid 900']);
  expect(paid()).toEqual([900]);
});

it('streams reasoning and text, once, through a retry, a reload and a lost connection', async () => {
  const { page, type, click, shows, run } = await open('?own');
  const [fail, more, finish] = [gate(), gate(), gate()];
  const question = app.script(async ({ attempt, onDelta }) => {
    onDelta({ type: 'reasoningDelta', text: 'Hm.' });
    onDelta({ type: 'textDelta', text: attempt === 1 ? 'Wrong' : 'One ' });
    if (attempt === 1) {
      await fail.opened;
      throw new ModelError('ModelFailed', 'The connection broke.', { retryable: true, retryAfterMs: 1 });
    }
    await more.opened;
    onDelta({ type: 'textDelta', text: 'two ' });
    await finish.opened;
    return { text: 'One two three', reasoning: 'Hm.' };
  });
  const withText = (text: string) => [question, 'thinks: Hm.', text];
  await type(question);
  await shows(withText('Wrong'), 'streaming');
  fail.open();
  await shows(withText('One '), 'streaming');
  await page.reload();
  more.open();
  await shows(withText('One two '), 'streaming');

  server.closeAllConnections();
  await shows(withText('One two '), expect.stringMatching(/network/i));
  finish.open();
  for await (const event of run.events()) if (event.type === 'reply') break;
  await click('Reconnect');
  await shows(withText('One two three'));
});

it('hands files to the model, also one that is larger than a message may be', async () => {
  const { page, type, shows } = await open();
  await page.getByLabel('Files').setInputFiles([
    { name: 'dot.png', mimeType: 'image/png', buffer: Buffer.from('png') },
    { name: 'long.pdf', mimeType: 'application/pdf', buffer: Buffer.alloc(1_000_000, 'a') },
  ]);
  await type('Read');
  await shows(['file: dot.png', 'file: long.pdf', 'Read', expect.stringContaining('You said Read')]);
  expect(app.lastPrompt()).toMatchObject([
    {
      attachments: [
        { type: 'image', name: 'dot.png', data: Buffer.from('png').toString('base64') },
        { type: 'file', name: 'long.pdf', data: Buffer.alloc(1_000_000, 'a').toString('base64') },
      ],
    },
  ]);
});
