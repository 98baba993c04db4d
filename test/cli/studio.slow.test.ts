// `polder studio`, and what it refuses.
import { once } from 'node:events';
import { readFileSync, writeFileSync } from 'node:fs';
import { request, type IncomingMessage } from 'node:http';
import { join } from 'node:path';
import { text } from 'node:stream/consumers';
import { afterAll, beforeAll, expect, it } from 'vitest';
import { PORTAL, routes, servePortal } from '../http/portal.js';
import { onSuiteServer, polder, startPolder, type CliOptions } from '../support/cli.js';
import { tempFolder } from '../support/folders.js';
import { waitingFor } from '../support/people.js';

let app: Awaited<ReturnType<typeof servePortal>>;
beforeAll(async () => void (app = await servePortal()));
afterAll(() => app.close());

async function startStudio(args: string[], options: CliOptions) {
  const program = startPolder(['studio', '--json', ...args], options);
  await expect.poll(program.stdout).toContain('}');
  const { url, token } = JSON.parse(program.stdout());
  /** Not `fetch`, which lets nobody set the host. */
  async function send(method: string, path: string, headers: Record<string, string> = {}, body?: object) {
    const all = {
      authorization: `Bearer ${token}`,
      'content-type': 'application/json',
      ...(method === 'POST' && { origin: url }),
      ...headers,
    };
    const sent = request(url, { method, path, headers: all, agent: false }).end(body && JSON.stringify(body));
    const [response] = (await once(sent, 'response')) as [IncomingMessage];
    return { status: response.statusCode, headers: response.headers, text: await text(response) };
  }
  const get = async (path: string) => JSON.parse((await send('GET', path)).text);
  return { ...program, url: url as string, token: token as string, port: new URL(url).port, send, get };
}

it('answers only its own host, origin and token, on loopback', async () => {
  const env = onSuiteServer(app.taskQueue);
  const { url, token, port, send, get, child, ended } = await startStudio(['--app', PORTAL], { env });
  expect(url).toBe(`http://127.0.0.1:${port}`);
  if (process.platform === 'linux') {
    const hex = Number(port).toString(16).toUpperCase().padStart(4, '0');
    const tables = readFileSync('/proc/net/tcp', 'utf8');
    expect(tables.match(new RegExp(`\\w+:${hex}(?= 0+:0000 0A)`, 'g'))).toEqual([`0100007F:${hex}`]);
  }

  for (const { method, path } of [...routes, { method: 'GET', path: '/' }, { method: 'GET', path: '/studio.js' }]) {
    for (const host of [`other.test:${port}`, '127.0.0.1', `localhost.other.test:${port}`])
      expect((await send(method, path, { host })).status, path).toBe(403);
    for (const origin of [
      'http://other.test',
      'http://127.0.0.1:1',
      `http://localhost:${port}`,
      `https://127.0.0.1:${port}`,
      'null',
    ])
      expect((await send(method, path, { origin })).status, path).toBe(403);
  }
  for (const { method, path } of routes) {
    for (const authorization of ['', 'Bearer ', `Bearer ${'x'.repeat(token.length)}`, token])
      expect((await send(method, `${path}?token=${token}`, { authorization })).status, path).toBe(401);
  }
  for (const path of ['/api%2Fruns', '//api/runs', '/./api/runs', '/..%2F..%2Fpackage.json', '/%61pi/runs', '/..'])
    expect((await send('GET', path, { authorization: '' })).text, path).not.toMatch(/"runs"|"dependencies"/);
  expect((await send('GET', '/..%2F..%2Fpackage.json')).status).toBe(404);

  const page = await send('GET', '/', { authorization: '', host: `localhost:${port}` });
  expect(page).toMatchObject({
    status: 200,
    headers: { 'content-type': 'text/html; charset=utf-8', 'x-content-type-options': 'nosniff' },
  });
  expect(page.headers['content-security-policy']).toMatch(
    /^default-src 'none'; script-src 'self';.*frame-ancestors 'none'$/,
  );
  expect(page.headers['content-security-policy']).not.toMatch(/unsafe|http|\*/);
  expect(page.text).not.toContain(token);
  const preflight = await send('OPTIONS', '/api/runs', {
    origin: 'http://other.test',
    'access-control-request-method': 'POST',
  });
  for (const { headers } of [page, preflight, await send('GET', '/api/runs', { origin: url })])
    expect(Object.keys(headers).join()).not.toContain('access-control');

  const start = { agent: 'echo', input: 1 };
  expect((await send('POST', '/api/runs', { 'content-type': 'text/plain' }, start)).status).toBe(400);
  const noOrigin = { authorization: `Bearer ${token}`, 'content-type': 'application/json' };
  expect(
    (await fetch(`${url}/api/runs`, { method: 'POST', headers: noOrigin, body: JSON.stringify(start) })).status,
  ).toBe(403);
  const caller = encodeURIComponent('{"user":"zoë"}');
  const { id } = JSON.parse((await send('POST', '/api/runs', { origin: url, 'polder-caller': caller }, start)).text);
  expect(await app.client.get(id).result()).toEqual({ input: 1, caller: { user: 'zoë' } });

  const run = await app.client.start('claim', { amount: 200 });
  const [{ id: requestId }] = (await waitingFor(run)) as [{ id: string }];
  await send('POST', `/api/runs/${run.id}/answer`, {}, { requestId, action: 'approve' });
  await run.result();
  expect(await run.ledger()).toMatchObject([{ approvedBy: (await get('/api/session')).user.name }]);

  const taken = await polder(['studio', '--port', port], { env, cwd: tempFolder() });
  expect(taken).toMatchObject({ code: 1, stderr: expect.stringContaining('PortInUse') });
  const second = await startStudio([], { env, cwd: tempFolder() });
  expect([second.token === token, second.port === port]).toEqual([false, false]);
  expect(await second.get('/api/session')).toMatchObject({ app: { loaded: false } });
  child.kill('SIGINT');
  expect((await ended).code).toBe(0);
});

it('reads an export with no server, and changes nothing', async () => {
  const run = await app.client.start('office', { amount: 300 });
  const [pending] = await waitingFor(run);
  const doubtful = await app.client.start('claim', { amount: 13 });
  await doubtful.result().catch(() => undefined);
  const cwd = tempFolder();
  writeFileSync(join(cwd, 'open.json'), JSON.stringify(await run.export()));
  writeFileSync(join(cwd, 'failed.json'), JSON.stringify(await doubtful.export()));

  const { get, send } = await startStudio(['open.json', '--app', PORTAL], { cwd });
  const path = `/api/runs/${run.id}`;
  expect(await get('/api/session')).toMatchObject({ source: { kind: 'file', name: 'open.json' } });
  expect(await get('/api/runs')).toMatchObject({ runs: [{ id: run.id, status: 'running' }] });
  expect(await get('/api/runs?status=failed')).toEqual({ runs: [] });
  expect(await get('/api/requests')).toMatchObject({ requests: [pending] });
  const { active } = await get(path);
  expect(await get(`${path}/step?visit=${encodeURIComponent(active[0])}`)).toMatchObject({ input: { amount: 300 } });
  expect((await send('POST', `${path}/answer`, {}, { requestId: pending!.id, action: 'approve' })).status).toBe(403);
  expect((await send('POST', `${path}/cancel`, {}, {})).status).toBe(403);

  const failed = await startStudio(['failed.json'], { cwd });
  expect(await failed.get('/api/doubts')).toMatchObject({
    doubts: [{ status: 'failed', entry: { args: { amount: 13 } } }],
  });
  expect(await polder(['studio', 'none.json'], { cwd })).toMatchObject({
    code: 2,
    stderr: expect.stringContaining('no such file'),
  });
});
