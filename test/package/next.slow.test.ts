// A Next.js app with no next.config, whose routes use a client.
import { cpSync, mkdirSync, mkdtempSync, rmSync } from 'node:fs';
import { join } from 'node:path';
import { expect, onTestFinished, test } from 'vitest';
import { freePort } from '../../src/server/ports.js';
import { serveForTest } from '../support/apps.js';
import { onSuiteServer, startProgram } from '../support/cli.js';
import { projectRoot, tempFolder } from '../support/folders.js';

const FILES = {
  'package.json': '{ "type": "module" }',
  // Or the project's own `paths` would apply.
  'jsconfig.json': '{}',
  'codec.js': `const flip = async (payloads) => payloads.map((one) => ({ ...one, data: one.data?.map((byte) => byte ^ 255) }));
    export const dataConverter = { payloadCodecs: [{ encode: flip, decode: flip }] };`,
  'polder.config.ts': `import { dataConverter } from './codec.js';\nexport default { dataConverter };`,
  'agents.ts': `import { agent, node } from 'polder';
    import { z } from 'zod';
    export const refuse = agent({ name: 'refuse', input: z.string(), strategy: node('no', (text) => { throw new Error(text); }) });`,
  'app/api/tools/route.js': `import { AgentClient } from 'polder/client';
    import { refuse } from '../../../agents';
    import { dataConverter } from '../../../codec.js';
    export async function POST() {
      const client = await AgentClient.connect({ dataConverter });
      const run = await client.start(refuse, 'Not today');
      const { code, message } = await run.result().catch((error) => error);
      return Response.json({ code, message, replay: await run.replay(), plan: await run.resume({ app: '.', dryRun: true }) });
    }`,
  'app/ops/[[...path]]/route.js': `import { AgentClient } from 'polder/client';
    import { createHandler } from 'polder/http';
    import { dataConverter } from '../../../codec.js';
    let handler;
    export async function GET(request) {
      const authenticate = ({ headers }) => (headers.has('cookie') ? { name: 'ann' } : undefined);
      handler ??= createHandler({ client: await AgentClient.connect({ dataConverter }), authenticate, app: '.', basePath: '/ops', page: 'studio' });
      return handler(request);
    }
    export const POST = GET;`,
};

/** Within the project, for its packages: Turbopack follows no link out of its root. Polder is a copy, as if installed. */
function nextApp() {
  mkdirSync(join(projectRoot, '.polder'), { recursive: true });
  const dir = mkdtempSync(join(projectRoot, '.polder', 'next-'));
  onTestFinished(() => rmSync(dir, { recursive: true, force: true }));
  cpSync(tempFolder(FILES), dir, { recursive: true });
  for (const name of ['package.json', 'dist', 'src'])
    cpSync(join(projectRoot, name), join(dir, 'node_modules/polder', name), { recursive: true });
  return dir;
}

test('routes build with no settings: a client with a codec, and the HTTP API with its page', async () => {
  const cwd = nextApp();
  const next = join(projectRoot, 'node_modules/next/dist/bin/next');
  const quiet = { NEXT_TELEMETRY_DISABLED: '1', NODE_ENV: 'production' };
  const { taskQueue } = await serveForTest(cwd);

  const { code, stdout, stderr } = await startProgram(process.execPath, [next, 'build'], { cwd, env: quiet }).ended;
  expect(code, stdout + stderr).toBe(0);

  const port = String(await freePort());
  const env = { ...quiet, ...onSuiteServer(taskQueue) };
  const site = startProgram(process.execPath, [next, 'start', '-H', '127.0.0.1', '-p', port], { cwd, env });
  await expect.poll(site.stdout).toContain('Ready');
  const response = await fetch(`http://127.0.0.1:${port}/api/tools`, { method: 'POST' });

  expect(response.status, site.stderr()).toBe(200);
  expect(await response.json()).toMatchObject({
    code: 'NodeFailed',
    message: expect.stringContaining('Not today'),
    replay: { verdict: 'same', error: { node: 'no' } },
    plan: { taskQueue, after: { node: 'no' } },
  });

  const ops = `http://127.0.0.1:${port}/ops`;
  const headers = { cookie: 'session=1', 'content-type': 'application/json' };
  expect((await fetch(`${ops}/api/runs`)).status).toBe(401);
  const body = JSON.stringify({ agent: 'refuse', input: 'Never', id: `next/${taskQueue}` });
  const started = await (await fetch(`${ops}/api/runs`, { method: 'POST', headers, body })).json();
  expect(started, site.stderr()).toHaveProperty('id');
  const run = `${ops}/api/runs/${encodeURIComponent(started.id)}`;
  expect(await (await fetch(`${run}/events`, { headers })).text()).toContain('"type":"end"');
  expect(await (await fetch(`${run}/step?visit=no%231`, { headers })).json()).toMatchObject({
    known: true,
    input: 'Never',
    ending: 'failed',
  });
  const page = await fetch(`${ops}/`);
  expect([page.url, await page.text()]).toEqual([`${ops}/index.html`, expect.stringContaining('studio.js')]);
  expect((await fetch(`${ops}/studio.js`)).headers.get('content-type')).toContain('javascript');
}, 300_000);
