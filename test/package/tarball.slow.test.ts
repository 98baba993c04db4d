// The package as a user gets it.
import { cpSync, mkdirSync, mkdtempSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { execFile } from 'node:child_process';
import { promisify } from 'node:util';
import { afterAll, beforeAll, expect, test } from 'vitest';
import { projectRoot } from '../support/folders.js';
import { startProgram } from '../support/cli.js';

const scratch = mkdtempSync(join(tmpdir(), 'polder package '));
const readJson = (file: string) => JSON.parse(readFileSync(file, 'utf8'));
let tarball: string;

async function succeed(cwd: string, program: string, ...args: string[]) {
  const { code, stdout, stderr } = await startProgram(program, args, { cwd, stdin: '' }).ended;
  expect(code, stdout + stderr).toBe(0);
  return stdout;
}

beforeAll(async () => {
  // From a copy without `prepare`, which would rewrite dist/ under the other tests.
  const copy = join(scratch, 'source');
  const manifest = readJson(join(projectRoot, 'package.json'));
  for (const name of manifest.files) cpSync(join(projectRoot, name), join(copy, name), { recursive: true });
  writeFileSync(join(copy, 'package.json'), JSON.stringify({ ...manifest, scripts: {} }));
  await promisify(execFile)('npm', ['pack', '--silent', '--pack-destination', scratch], { cwd: copy });
  tarball = join(scratch, `polder-${manifest.version}.tgz`);
});
afterAll(() => rmSync(scratch, { recursive: true, force: true }));

test('publint and attw pass', async () => {
  const bin = (name: string) => join(projectRoot, 'node_modules/.bin', name);
  await succeed(scratch, bin('publint'), 'run', tarball, '--strict');
  await succeed(scratch, bin('attw'), tarball, '--profile', 'esm-only', '--no-definitely-typed');
});

test('right after installing only the tarball, init makes an app that runs, checks and tests', async () => {
  const app = join(scratch, 'my app');
  mkdirSync(app);
  await succeed(app, 'npm', 'init', '--yes');
  await succeed(app, 'npm', 'install', tarball, '--prefer-offline', '--ignore-scripts', '--no-audit', '--no-fund');
  const installed = readJson(join(app, 'package.json')).dependencies.polder;
  const polder = join(app, 'node_modules/.bin/polder');

  await succeed(app, polder, 'init', '.');
  expect(readJson(join(app, 'package.json')).dependencies.polder).toBe(installed);
  expect(await succeed(app, polder, 'run', 'support', 'Where is order A-1001?')).toContain('shipped');
  expect(await succeed(app, polder, 'check')).toBe('OK: 1 agent (support), 1 tool.\n');
  cpSync(join(app, 'test/agents.test.ts'), join(app, 'test/more.test.ts'));
  expect(readJson(join(app, 'package.json')).scripts.test).not.toContain('*');
  expect(await succeed(app, 'npm', 'test')).toMatch(/pass 2\b/);
}, 300_000);
