// The S3 store, against a real server.
import { randomBytes } from 'node:crypto';
import { AgentClient } from 'polder/client';
import { afterAll, beforeAll, expect, it, onTestFinished, vi } from 'vitest';
import { openFiles } from '../../src/files/open-files.js';
import { freePort } from '../../src/server/ports.js';
import { renderFirstPage } from '../apps/files/render.js';
import { serveForTest } from '../support/apps.js';
import { projectRoot, tempFolder } from '../support/folders.js';
import { startSeaweed } from '../support/seaweed.js';
import { sentFiles } from '../support/stand-in-request.js';
import { startStandIn } from '../support/stand-in.js';
import { bytesOf, encrypting, hashOf, PDF, urlOf } from './support.js';

const Bucket = 'invoices';
let server: Awaited<ReturnType<typeof startSeaweed>>;
beforeAll(async () => {
  server = await startSeaweed(Bucket);
}, 600_000);
afterAll(() => server.close());

const open = (s3 = {}, dataConverter?: ReturnType<typeof encrypting>) =>
  openFiles({ s3: { ...server.options, ...s3 } }, { app: '.', dataConverter });

async function stored(Key: string) {
  const { Body } = await server.s3.getObject({ Bucket, Key });
  return Buffer.from(await Body!.transformToByteArray());
}

it.each([0, 1, 30 * 2 ** 20])('keeps %i bytes under the prefix and their hash, whatever the name', async (size) => {
  const bytes = randomBytes(size);
  const files = open({ prefix: 'in/' });
  const ref = await files.write(bytes, { ...PDF, name: '../../x.pdf' });
  expect(hashOf(await files.read(ref))).toBe(hashOf(bytes));
  expect(hashOf(await stored(`in/${hashOf(bytes)}`))).toBe(hashOf(bytes));
});

it('encrypts with the codecs of the payloads', async () => {
  const secret = bytesOf('Pay 400 to NL91ABNA0417164300');
  const files = open({}, encrypting());
  const ref = await files.write(secret, PDF);
  expect(await files.read(ref)).toEqual(secret);
  expect((await stored(hashOf(secret))).includes('NL91')).toBe(false);
});

it('tells a missing file from an altered one', async () => {
  const bytes = randomBytes(100);
  await expect(open().read(urlOf(bytes))).rejects.toMatchObject({ code: 'FileMissing', retryable: false });
  const ref = await open().write(bytes, PDF);
  await server.s3.putObject({ Bucket, Key: hashOf(bytes), Body: 'other' });
  await expect(open().read(ref)).rejects.toMatchObject({ code: 'FileAltered', retryable: false });
});

it('gives up on wrong keys, and not on a server that is down', async () => {
  const write = (s3: object) => open(s3).write(randomBytes(10), PDF);
  await expect(write({ credentials: { accessKeyId: 'test-id', secretAccessKey: 'wrong' } })).rejects.toMatchObject({
    code: 'FileStoreUnavailable',
    retryable: false,
  });
  await expect(write({ endpoint: `http://127.0.0.1:${await freePort()}` })).rejects.toMatchObject({
    code: 'FileStoreUnavailable',
    retryable: true,
  });
});

it("takes a client's upload to a worker's tool, and the tool's image to the model", async () => {
  const pdf = randomBytes(1000);
  const standIn = await startStandIn({
    reply: ({ prompt }) =>
      prompt.some(({ role }) => role === 'tool')
        ? 'In order.'
        : { toolCalls: [{ name: 'preview', args: { url: urlOf(pdf) } }] },
  });
  onTestFinished(() => standIn.close());
  const { endpoint, credentials } = server.options;
  const env = { S3_ENDPOINT: endpoint, S3_KEY_ID: credentials.accessKeyId, S3_SECRET: credentials.secretAccessKey };
  for (const [name, value] of Object.entries({ ...standIn.env, ...env })) vi.stubEnv(name, value);
  const from = (file: string) => JSON.stringify(`${projectRoot}test/apps/files/${file}.js`);
  const app = await serveForTest(
    tempFolder({
      'agents.ts': `export * from ${from('agents')};`,
      'tools.ts': `export * from ${from('tools')};`,
      'polder.config.ts': `export { default } from ${from('s3.config')};`,
    }),
  );
  const { client: temporal, taskQueue } = app.client;
  const client = new AgentClient({ client: temporal, taskQueue, files: { s3: server.options } });
  const run = await client.start('clerk', 'Check it.', { attachments: [await client.upload(pdf, PDF)] });
  expect(await run.result()).toBe('In order.');
  const image = renderFirstPage(pdf);
  expect(sentFiles(standIn.requests.at(-1)!).map(({ bytes }) => hashOf(bytes))).toEqual([hashOf(pdf), hashOf(image)]);
  expect(hashOf(await stored(hashOf(image)))).toBe(hashOf(image));
});
