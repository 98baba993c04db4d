// Files through a real server and the real SDKs.
import { randomBytes, randomUUID } from 'node:crypto';
import { rmSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import proto from '@temporalio/proto';
import type { TestApp } from 'polder/testing';
import { afterAll, beforeAll, beforeEach, describe, expect, it, vi } from 'vitest';
import { checkInvoice } from '../apps/files/check-invoice.js';
import { renderFirstPage } from '../apps/files/render.js';
import { PROTOCOLS } from '../models/support.js';
import { serve } from '../support/apps.js';
import { projectRoot, tempFolder } from '../support/folders.js';
import { historiesOf } from '../support/histories.js';
import { sentFiles } from '../support/stand-in-request.js';
import { startStandIn, type StandIn, type StandInRequest } from '../support/stand-in.js';
import { hashOf, PDF, PNG } from './support.js';

const DATA = join(projectRoot, 'test/apps/files/.polder');
let standIn: StandIn;
let app: TestApp;

/** Like a model, it knows a file's url only from the prompt. */
function reply({ prompt }: StandInRequest) {
  const text = JSON.stringify(prompt);
  if (!text.includes('Preview') || prompt.some(({ role }) => role === 'tool')) return 'In order.';
  return { toolCalls: [{ name: 'preview', args: { url: /polder-file:\w+/.exec(text)?.[0] } }] };
}

beforeAll(async () => {
  standIn = await startStandIn({ reply });
  for (const [name, value] of Object.entries(standIn.env)) vi.stubEnv(name, value);
  app = await serve('test/apps/files');
});
beforeEach(() => void standIn.requests.splice(0));
afterAll(async () => {
  await app.close();
  await standIn.close();
  rmSync(DATA, { recursive: true, force: true });
});

const pdfOf = (size: number) => Buffer.concat([Buffer.from('%PDF-1.7\n'), randomBytes(size)]);
const received = () =>
  standIn.requests.map((request) => sentFiles(request).map(({ kind, bytes }) => `${kind} ${hashOf(bytes)}`));

async function historyBytes(id: string) {
  const events = (await historiesOf(app.client.client, id)).flat();
  return proto.temporal.api.history.v1.History.encode({ events }).finish().length;
}

describe.each(PROTOCOLS)('%s', (model) => {
  it('gets a 20 MB PDF byte for byte, with under 100 KB of history', async ({ annotate }) => {
    const pdf = pdfOf(20 * 2 ** 20);
    const attachments = [await app.client.upload(pdf, PDF)];
    const run = await app.client.start('clerk', 'Check it.', { model, attachments });
    expect(await run.result()).toBe('In order.');
    expect(received()).toEqual([[`document ${hashOf(pdf)}`]]);
    const bytes = await historyBytes(run.id);
    await annotate(`${bytes} bytes of history`);
    expect(bytes).toBeLessThan(100_000);
  });

  it('gets the image that a tool made of a file', async () => {
    const pdf = pdfOf(1000);
    const attachments = [await app.client.upload(pdf, PDF)];
    await (await app.client.start('clerk', 'Preview it.', { model, attachments })).result();
    const document = `document ${hashOf(pdf)}`;
    expect(received()).toEqual([[document], [document, `image ${hashOf(renderFirstPage(pdf))}`]]);
  });
});

it('passes on the attachments of each message of a conversation', async () => {
  const [pdf, png] = [pdfOf(1000), randomBytes(1000)];
  const first = { id: randomUUID(), attachments: [await app.client.upload(pdf, PDF)] };
  const { run } = await app.client.send('desk', 'Here is the invoice.', first);
  const bare = { type: 'file', url: first.attachments[0]!.url } as const;
  await expect(run.send('Again.', { attachments: [bare] })).rejects.toMatchObject({ code: 'InvalidInput' });
  await run.send('And the receipt.', { attachments: [await app.client.upload(png, PNG)] });
  const document = `document ${hashOf(pdf)}`;
  await expect.poll(received).toEqual([[document], [document, `image ${hashOf(png)}`]]);
  await run.cancel();
});

it('runs the example of the docs', async () => {
  const run = await checkInvoice(app.client, join(tempFolder({ 'a.pdf': '%PDF-1.7' }), 'a.pdf'));
  expect(await run.result()).toBe('In order.');
  expect(received()).toEqual([[`document ${hashOf(Buffer.from('%PDF-1.7'))}`]]);
});

it.each([
  ['FileMissing', (path: string) => rmSync(path)],
  ['FileAltered', (path: string) => writeFileSync(path, 'other')],
])('fails with %s before any model is asked, and resumes once the file is back', async (code, damage) => {
  const pdf = pdfOf(1000);
  const attachments = [await app.client.upload(pdf, PDF)];
  damage(join(DATA, 'files', hashOf(pdf)));
  const run = await app.client.start('clerk', 'Check it.', { attachments });
  await expect(run.result()).rejects.toMatchObject({ code });
  expect(received()).toEqual([]);
  await app.client.upload(pdf, PDF);
  await run.resume();
  expect(await run.result()).toBe('In order.');
  expect(received()).toEqual([[`document ${hashOf(pdf)}`]]);
});
