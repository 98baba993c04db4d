import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { describe, expect, it, onTestFinished } from 'vitest';
import { executeTool, type RunnableTool } from '../../src/activities/execute-tool.js';
import { createImporter } from '../../src/app/source/import-modules.js';
import { recipeFrom, type RecipeOptions } from '../../src/cli/commands/mcp.js';
import { generateToolFile } from '../../src/mcp/generate.js';
import { connectionsOf } from '../../src/mcp/mcp-server.js';
import { serve } from '../support/apps.js';
import { projectRoot, tempFolder } from '../support/folders.js';
import { polder } from '../support/cli.js';
import { readLedger } from '../support/ledger.js';

const SERVER = join(projectRoot, 'test/support/mcp-server.js');
const STDIO = [process.execPath, SERVER, 'stdio'];
const TOKEN = 'tok-5f2c9a81d7';
process.env.SHOP_TOKEN = TOKEN;
process.env.OTHER_SECRET = 'not for the server';

const generate = (dir: string, words: string[], options: RecipeOptions = {}) =>
  generateToolFile({ dir, name: 'shop', recipe: recipeFrom('shop', words, options) });

async function listen(mode: string, port = 0) {
  const child = spawn(process.execPath, [SERVER, mode, String(port)], { stdio: ['ignore', 'pipe', 'inherit'] });
  onTestFinished(() => void child.kill('SIGKILL'));
  const exited = once(child, 'exit');
  const [line] = await once(child.stdout, 'data');
  return { port: Number(line), pid: child.pid, stop: () => (child.kill('SIGKILL'), exited) };
}

/** Calls a generated file's tools as a worker does. */
async function toolsOf(dir: string) {
  const { shopTools } = await (await createImporter(dir))(join(dir, 'shop.tools.ts'));
  const tools = shopTools as Record<string, RunnableTool>;
  onTestFinished(() => connectionsOf(Object.values(tools))[0]?.close());
  return async (name: string, args = {}, signal = new AbortController().signal) =>
    (await executeTool(tools[name]!, args, { signal, attempt: 1, idempotencyKey: 'key', dependencies: {} as never }))
      .result;
}

function isAlive(pid: number) {
  try {
    return process.kill(pid, 0);
  } catch {
    return false;
  }
}

const AGENTS = `
  import { agent, node } from 'polder';
  import { z } from 'zod';
  import { shopTools } from './shop.tools.js';
  export const calls = agent({
    name: 'calls',
    input: z.array(z.tuple([z.string(), z.any()])),
    strategy: node('calls', (calls, ctx) => Promise.all(calls.map(([name, args]) => ctx.callTool(shopTools[name], args)))),
  });`;

it('runs the tools of a stdio server in an agent, from the file that "polder mcp" wrote', async () => {
  const dir = tempFolder({ 'agents.ts': AGENTS });
  const written = await polder(['mcp', 'shop', '--app', dir, '--env', 'SHOP_TOKEN', '--json', '--', ...STDIO]);
  expect(written.stderr).toBe('');
  expect(JSON.parse(written.stdout).tools).toEqual([
    { name: 'pay', mcpName: 'pay', effect: 'once' },
    { name: 'put', mcpName: 'put', effect: 'idempotent' },
    { name: 'refuse', mcpName: 'refuse', effect: 'once' },
    { name: 'wait', mcpName: 'wait', effect: 'once' },
    { name: 'who_am-i', mcpName: 'who.am-i', effect: 'read' },
  ]);
  expect(readFileSync(join(dir, 'shop.tools.ts'), 'utf8')).not.toContain(TOKEN);

  const app = await serve(dir);
  onTestFinished(() => app.close());
  type Outcome = { ok: boolean; value: { pid: number } };
  const call = async (...calls: [string, object][]) =>
    (await app.client.start<unknown, [Outcome, ...Outcome[]]>('calls', calls)).result();

  const [first, second, refused, invalid] = await call(
    ['who_am-i', {}],
    ['who_am-i', {}],
    ['refuse', {}],
    ['who_am-i', { times: 'two' }],
  );
  expect(first.value).toEqual({ pid: expect.any(Number), sawOtherVariable: false });
  expect(second).toEqual(first);
  expect(refused).toMatchObject({ error: { code: 'ToolFailed', message: '$SHOP_TOKEN may not.' } });
  expect(invalid).toMatchObject({ error: { code: 'InvalidToolCall', message: expect.stringContaining('times') } });

  const ledger = join(dir, 'paid');
  expect(await call(['pay', { ledger }])).toMatchObject([{ error: { code: 'OutcomeUnknown' } }]);
  expect(readLedger(ledger)).toEqual(['paid']);
  expect(await call(['put', { ledger: join(dir, 'put') }])).toEqual([{ ok: true, value: 'stored' }]);

  const waits = join(dir, 'waits');
  const waiting = await app.client.start('calls', [['wait', { ledger: waits }]]);
  await expect.poll(() => readLedger(waits)).toEqual(['waiting']);
  await waiting.cancel();
  await expect.poll(() => readLedger(waits)).toEqual(['waiting', 'cancelled']);

  const [{ value }] = await call(['who_am-i', {}]);
  expect(isAlive(value.pid)).toBe(true);
  await app.close();
  expect(isAlive(value.pid)).toBe(false);
}, 240_000);

it.each(['http', 'sessions'])('calls a streamable HTTP server (%s) through its restarts', async (mode) => {
  const dir = tempFolder();
  let server = await listen(mode);
  const url = `http://127.0.0.1:${server.port}/mcp`;
  await expect(generate(dir, [], { url })).rejects.toThrow(/"shop" cannot be reached.*credentials/);
  await generate(dir, [], { url, bearerEnv: 'SHOP_TOKEN' });
  await server.stop();
  const call = await toolsOf(dir);

  server = await listen(mode, server.port);
  expect(await call('who_am-i')).toMatchObject({ value: { pid: server.pid } });
  const waits = join(dir, 'waits');
  const cancel = new AbortController();
  const waiting = call('wait', { ledger: waits }, cancel.signal);
  await expect.poll(() => readLedger(waits)).toEqual(['waiting']);
  cancel.abort(new Error('cancelled'));
  expect(await waiting).toMatchObject({
    error: { code: 'OutcomeUnknown', message: expect.stringContaining('cancelled') },
  });
  await expect.poll(() => readLedger(waits)).toEqual(['waiting', 'cancelled']);

  await server.stop();
  server = await listen(mode, server.port);
  const ledger = join(dir, 'paid');
  expect(await call('pay', { ledger })).toMatchObject({ error: { code: 'OutcomeUnknown' } });
  await server.stop();
  // A call that never left is no mystery.
  expect(await call('pay', { ledger })).toMatchObject({ error: { code: 'ToolFailed' } });
  expect(readLedger(ledger)).toEqual(['paid']);
});

describe('polder mcp', () => {
  it('keeps earlier options, tells when the file is out of date, and names a variable that is missing', async () => {
    const dir = tempFolder();
    const { file } = await generate(dir, STDIO, { env: ['SHOP_TOKEN'], approve: ['pay'], only: ['pay', 'put'] });
    const source = readFileSync(file, 'utf8');
    expect(source).toContain('needsApproval: true');
    writeFileSync(file, source.replace('Pays', 'Paid'));
    expect(await polder(['mcp', 'shop', '--app', dir, '--check'])).toMatchObject({ code: 1 });
    expect(await generate(dir, [])).toMatchObject({ changed: true });
    expect(readFileSync(file, 'utf8')).toBe(source);
    await expect(generate(dir, STDIO, { env: ['SHOP_UNSET'] })).rejects.toThrow('SHOP_UNSET, which is not set');
    expect(readFileSync(file, 'utf8')).toBe(source);
  });

  it.each(['shop.tools.ts', 'shop.tools.js'])('leaves a %s that it did not write', async (name) => {
    const dir = tempFolder({ [name]: '// mine' });
    await expect(generate(dir, STDIO)).rejects.toThrow('was not written by "polder mcp"');
    expect(readFileSync(join(dir, name), 'utf8')).toBe('// mine');
  });

  it('says what a server wrote before it died', async () => {
    const dying = [process.execPath, '-e', 'console.error("no licence")'];
    await expect(generate(tempFolder(), dying)).rejects.toThrow(/cannot be reached.*no licence/);
  });

  it.each<[string[], RecipeOptions]>([
    [['node'], { env: [`KEY=${TOKEN}`] }],
    [['node', `--key=${TOKEN}`], { env: ['SHOP_TOKEN'] }],
    [[], { url: `http://127.0.0.1/mcp?key=${TOKEN}` }],
    [[], { url: `http://me:${TOKEN}@127.0.0.1/mcp` }],
    [[], { url: 'http://127.0.0.1/mcp', headerEnv: [`Authorization=Bearer ${TOKEN}`] }],
  ])('refuses a secret on the command line, and does not repeat it: %j %j', (words, options) => {
    const refusal = { code: 'InvalidUsage', message: expect.not.stringContaining(TOKEN) };
    expect(() => recipeFrom('shop', words, options)).toThrow(expect.objectContaining(refusal));
  });

  it("has written the example's file", async () => {
    const recipe = recipeFrom('library', [], {});
    const dir = join(projectRoot, 'examples/mcp');
    expect(await generateToolFile({ dir, name: 'library', recipe, check: true })).toMatchObject({ changed: false });
  });
});

it('sends a server well-formed text, and refuses by name a result that is nested too deeply', async () => {
  const dir = tempFolder();
  await generate(dir, [...STDIO, '--odd']);
  const call = await toolsOf(dir);
  expect(await call('odd', { 'a\ud83d': ['\ude00😀'] })).toEqual({ ok: true, value: '{"a\ufffd":["\ufffd😀"]}' });
  expect(await call('odd', { depth: 2 })).toEqual({ ok: true, value: '{"a":{"a":1}}' });
  expect(await call('odd', { depth: 1000 })).toMatchObject({
    error: { code: 'PayloadTooLarge', message: expect.stringMatching(/^"odd" ran, .* nested more than 256/) },
  });
});
