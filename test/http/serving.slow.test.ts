// The handler's limits, its OpenAPI document, and the servers that it mounts in.
import { once } from 'node:events';
import type { AddressInfo } from 'node:net';
import { createHandler } from 'polder/http';
import { expect, it, onTestFinished, vi } from 'vitest';
import { z } from 'zod';
import { handlerFor, inHono, inNode } from '../apps/portal/mounts.js';
import { ADMIN, as, eventsIn, handlerOf, routes, servePortal } from './portal.js';

const app = await servePortal();
const admin = as(handlerOf(app.client), ADMIN);

it('needs authenticate', () => {
  expect(() => createHandler({ client: app.client } as never)).toThrow(/needs the option authenticate/);
});

it('describes every route in its OpenAPI document', async () => {
  const { paths } = await admin.get('/api/openapi.json');
  const operations = Object.values<object>(paths).flatMap(Object.values);
  expect(new Set(operations.map(({ operationId }) => operationId)).size).toBe(routes.length);
  expect(paths['/api/runs/{id}/call'].get.parameters).toMatchObject([
    { name: 'id', in: 'path' },
    { name: 'call', in: 'query', required: true },
    { name: 'latest', in: 'query', required: false },
  ]);
  expect(paths['/api/runs'].get.parameters).toContainEqual({
    name: 'waiting',
    in: 'query',
    required: false,
    schema: { type: 'boolean' },
  });
  const start = z.fromJSONSchema(paths['/api/runs'].post.requestBody.content['application/json'].schema);
  expect([{ agent: 'a' }, { agent: 'a', labels: {} }, {}].map((body) => start.safeParse(body).success)).toEqual([
    true,
    false,
    false,
  ]);
});

it('refuses bad requests with a code and the cause', async () => {
  const post = async (body: BodyInit, type = 'application/json') => {
    const response = await admin.send('POST', '/api/runs', undefined, { body, headers: { 'content-type': type } });
    return `${response.status} ${(await response.json()).error.message}`;
  };
  expect(await post('{"agent":"echo"}', 'text/plain;application/json')).toMatch(/^400 .*application\/json/);
  expect(await post('{"agent":')).toMatch(/^400 The body is not JSON/);
  expect(await post(new Uint8Array([0x22, 0xe9, 0x22]))).toMatch(/^400 .*UTF-8/);
  expect(await post('{"agent":"echo","id":".."}')).toMatch(/^400 .*id:/);
  expect(await post(`{"agent":"echo","input":${'['.repeat(20_000)}${']'.repeat(20_000)}}`)).toMatch(/^413 /);
  for (const query of ['limit=201', 'limit=0', 'status=lost', 'since=never', 'label=plain', 'after=x', 'waiting=maybe'])
    expect(await admin.get(`/api/runs?${query}`), query).toMatchObject({ refused: 400, code: 'InvalidInput' });
  for (const id of ['%E0%A4%A', 'x'.repeat(2_000), '%00', '%22%20OR%20'])
    expect([400, 404], id).toContain((await admin.get(`/api/runs/${id}`)).refused);
  expect(await admin.get('/api/nothing')).toMatchObject({ refused: 404, code: 'NotFound' });
  expect(await admin.get('/')).toMatchObject({ refused: 404 });
  expect(
    await admin.post('/api/files', { name: 'a', mediaType: 'text/plain', data: 'data:text/plain;base64,QQ==' }),
  ).toMatchObject({ refused: 400 });
});

it('stops reading a body at its limit, and takes a larger one for a file', async () => {
  let sent = 0;
  const endless = new ReadableStream({
    pull(controller) {
      sent += 100_000;
      controller.enqueue(new Uint8Array(100_000));
    },
  });
  const response = await admin.send('POST', '/api/runs', undefined, { body: endless, duplex: 'half' } as RequestInit);
  expect([response.status, sent < 3_000_000]).toEqual([413, true]);
  const upload = (bytes: number) =>
    admin.post('/api/files', { name: 'a', mediaType: 'text/plain', data: Buffer.alloc(bytes).toString('base64') });
  expect(await upload(20_000_000)).toMatchObject({ size: 20_000_000 });
  expect(await upload(20_000_001)).toMatchObject({ refused: 413, code: 'FileTooLarge' });
});

it("limits a user's streams in number, and each in time", async () => {
  const handler = handlerOf(app.client);
  const user = as(handler, ADMIN);
  const { path } = await user.start('ask');
  const open = () => user.send('GET', `${path}/events`);
  const timers = vi.spyOn(globalThis, 'setTimeout');
  const streams = await Promise.all(Array.from({ length: 50 }, open));
  const timeLimits = timers.mock.calls.filter(([, ms]) => ms === 300_000).map(([end]) => end as () => void);
  timers.mockRestore();
  expect(await (await open()).json()).toMatchObject({ error: { code: 'TooManyStreams' } });
  await eventsIn(await as(handler, { name: 'other' }).send('GET', `${path}/events?follow=false`));
  await streams[0]!.body!.cancel();
  const next = await open();
  expect(next.status).toBe(200);
  await next.body!.cancel();

  const reading = eventsIn(streams[1]!);
  expect(timeLimits).toHaveLength(50);
  for (const end of timeLimits) end();
  expect(await reading).not.toContainEqual(expect.objectContaining({ type: 'end' }));
});

it.each([
  ['Node', inNode],
  ['Hono', inHono],
])('mounts under a path in %s', async (_name, mount) => {
  const signedIn = async ({ headers }: Request) =>
    headers.has('cookie') ? { email: 'ann@acme.test', roles: ['finance'], company: 'acme' } : undefined;
  const server = mount(handlerFor(app.client, signedIn)).listen(0, '127.0.0.1');
  onTestFinished(() => server.close().closeAllConnections());
  await once(server, 'listening');
  const base = `http://127.0.0.1:${(server.address() as AddressInfo).port}/ops`;
  const headers = { cookie: 'session=1', 'content-type': 'application/json' };
  const post = async (path: string, body: object) =>
    (await fetch(base + path, { method: 'POST', headers, body: JSON.stringify(body) })).json();

  expect((await fetch(`${base}/api/runs`)).status).toBe(401);
  const { id } = await post('/api/runs', {
    agent: 'claim',
    input: { amount: 300 },
    id: `${mount.name}/${app.taskQueue}`,
  });
  const path = `/api/runs/${encodeURIComponent(id)}`;
  const asked = (
    await eventsIn(await fetch(`${base}${path}/events`, { headers }), ({ type }) => type === 'request')
  ).at(-1);
  expect(await post(`${path}/answer`, { requestId: asked.request.id, action: 'approve' })).toEqual({ ok: true });
  expect(await app.client.get(id).result()).toBe('Paid as R-300');

  const large = await fetch(`${base}/api/runs`, { method: 'POST', headers, body: ' '.repeat(2_000_001) });
  expect(large.status).toBe(413);
  expect((await fetch(base, { redirect: 'manual' })).headers.get('location')).toBe('/ops/index.html');
  expect(await (await fetch(`${base}/api/session`, { headers })).json()).toMatchObject({
    page: 'inbox',
    setsCaller: false,
  });
});
