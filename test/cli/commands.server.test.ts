import { randomUUID } from 'node:crypto';
import { existsSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { describe, expect, test } from 'vitest';
import { freePort } from '../../src/server/ports.js';
import { tempFolder } from '../support/folders.js';
import { onSuiteServer, polder, startPolder } from '../support/cli.js';
import { agentsSource, appFolder, gateIn } from './fixture.js';

const ONE_LINE = /^[^\n]+\n$/;

test('help exits 0, and wrong usage 2 with one line', async () => {
  expect(await polder(['--help'])).toMatchObject({ code: 0, stdout: expect.stringMatching(/init[^]*run[^]*graph/) });
  for (const args of [['rnu'], ['run'], ['run', 'a', 'b', 'c'], ['check', '--jsno'], ['dev', '--port', 'x']]) {
    expect(await polder(args)).toEqual({ code: 2, stdout: '', stderr: expect.stringMatching(ONE_LINE) });
  }
});

test.each([
  [['gret', 'x'], 2, /^UnknownAgent: .*Did you mean "greet".*asks, greet, waits/],
  [['waits', '{"file":1}'], 1, /^InvalidInput: .*file: /],
  [['asks', 'x'], 1, /DEEPSEEK_API_KEY/],
])('run %j is refused in one line, before a server starts', async (args, code, line) => {
  const cwd = appFolder();
  const result = await polder(['run', ...args, '--json'], { cwd });
  expect(result).toMatchObject({ code, stderr: expect.stringMatching(line) });
  expect(result.stderr).toMatch(ONE_LINE);
  expect(JSON.parse(result.stdout)).toMatchObject({ status: 'failed', error: { code: expect.any(String) } });
  expect(existsSync(join(cwd, '.polder'))).toBe(false);
});

test('check reports the mistakes of graphs and of imports together', async () => {
  const broken = `${agentsSource()}
    import { readFileSync } from 'node:fs';
    export const other = agent({ name: 'misnamed', input: z.string(), strategy: node('read', (file: string) => readFileSync(file)) });`;
  const { code, stdout } = await polder(['check', '--json', '--app', appFolder({ 'agents.ts': broken })]);
  expect(code).toBe(1);
  expect(JSON.parse(stdout)).toMatchObject({
    status: 'failed',
    errors: [
      { node: 'misnamed', message: expect.stringContaining('exported as "other"') },
      { code: 'InvalidApp', message: expect.stringContaining('node:fs') },
    ],
  });
});

test('graph prints Mermaid', async () => {
  const { code, stdout } = await polder(['graph', 'travel', '--app', 'examples/travel']);
  expect(code).toBe(0);
  expect(stdout).toMatch(/stateDiagram[^]*queryWeather[^]*shortVersion/);
});

test('init overwrites nothing', async () => {
  const manifest = { scripts: { test: 'mine' }, devDependencies: { polder: 'file:p.tgz', zod: '4.5.0' } };
  const cwd = tempFolder({
    'tools.js': '// mine',
    '.gitignore': 'mine',
    'package.json': `\ufeff${JSON.stringify(manifest)}`,
  });
  const { stdout } = await polder(['init', '--json'], { cwd });
  expect(JSON.parse(stdout)).toMatchObject({ kept: ['tools.ts', '.gitignore'], added: ['scripts.dev'] });
  expect(JSON.parse(readFileSync(join(cwd, 'package.json'), 'utf8'))).toMatchObject(manifest);
  expect(readFileSync(join(cwd, '.gitignore'), 'utf8')).toBe('mine');
  expect(JSON.parse((await polder(['init', '--json'], { cwd })).stdout)).toMatchObject({ created: [], added: [] });
});

describe('with a configured server', () => {
  test('no server and no worker are each one line with the remedy', async () => {
    const cwd = tempFolder();
    const [noServer, noWorker] = await Promise.all([
      polder(['run', 'greet', 'x'], { cwd, env: { TEMPORAL_ADDRESS: `127.0.0.1:${await freePort()}` } }),
      polder(['run', 'greet', 'x'], { cwd, env: onSuiteServer(randomUUID()) }),
    ]);
    expect(noServer).toMatchObject({ code: 1, stderr: expect.stringMatching(/^ServerUnavailable: .*polder dev.*\n$/) });
    expect(noWorker).toMatchObject({ code: 1, stderr: expect.stringMatching(/^NoWorker: .*polder worker.*\n$/) });
  });

  test('a worker serves runs, and finishes its call in flight before it stops', async () => {
    const options = { cwd: appFolder(), env: onSuiteServer(randomUUID()) };
    const worker = startPolder(['worker'], options);
    await expect.poll(worker.stderr).toContain('Worker ready');

    const greeted = await polder(['run', 'greet', '-', '--id', 'cli-1', '--json'], {
      ...options,
      stdin: '\ufeff42\r\n',
    });
    expect(greeted.stdout).toBe('{"id":"cli-1","status":"completed","output":"Hello, 42"}\n');
    const failed = await polder(['run', 'greet', 'nobody', '--json'], options);
    expect(failed.code).toBe(1);
    expect(JSON.parse(failed.stdout)).toEqual({
      id: expect.stringMatching(/^greet-/),
      status: 'failed',
      error: { code: 'NodeFailed', node: 'greet', message: expect.stringMatching(/Nobody to greet.*agents\.ts:\d+/) },
    });

    const gate = gateIn(options.cwd);
    await polder(['run', 'waits', gate.input, '--detach'], options);
    await expect.poll(gate.reached).toBe(true);
    worker.child.kill('SIGTERM');
    await expect.poll(worker.stderr).toContain('Waiting for calls in flight');
    gate.open();
    expect(await worker.ended).toMatchObject({
      code: 0,
      stdout: '',
      stderr: expect.stringContaining('Worker stopped'),
    });
  });
});
