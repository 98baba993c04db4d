// The package as a user gets it.
import { cpSync, existsSync, mkdirSync, mkdtempSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { pathToFileURL } from 'node:url';
import { execFile } from 'node:child_process';
import { promisify } from 'node:util';
import { afterAll, beforeAll, expect, onTestFinished, test } from 'vitest';
import { launchChromium } from '../support/browser.js';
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

/** The installed package serves its page, which shows a run, and none of the page's libraries was installed. */
async function showsARunInTheStudio(app: string) {
  const polder = join(app, 'node_modules/.bin/polder');
  const history = join(projectRoot, 'test/histories/refunds/2-tickets.json');
  const studio = startProgram(polder, ['studio', history, '--json'], { cwd: app });
  await expect.poll(() => studio.stdout() || studio.stderr()).toContain('token');
  const { url, token } = JSON.parse(studio.stdout());
  const browser = await launchChromium();
  onTestFinished(() => browser.close());
  const page = await browser.newPage();
  await page.goto(`${url}/#token=${token}`);
  await page.locator('.runs a').click();
  await expect.poll(() => page.locator('.node.visited').count()).toBeGreaterThan(1);
  expect(await (await fetch(`${url}/licences.txt`)).text()).toMatch(/SIL OPEN FONT LICENSE[^]*^react-dom /m);
  expect(['react', '@dagrejs', '@tanstack'].filter((name) => existsSync(join(app, 'node_modules', name)))).toEqual([]);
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
  await showsARunInTheStudio(app);
}, 300_000);

test('installing from a git URL builds the studio', async () => {
  // A repository of the files as they are now, committed or not.
  const [repository, app] = [join(scratch, 'repository'), join(scratch, 'from git')];
  const listed = await succeed(projectRoot, 'git', 'ls-files', '-z', '--cached', '--others', '--exclude-standard');
  for (const file of listed.split('\0').filter((name) => name && existsSync(join(projectRoot, name))))
    cpSync(join(projectRoot, file), join(repository, file));
  await succeed(repository, 'git', 'init', '--quiet');
  await succeed(repository, 'git', 'add', '--all');
  const author = ['-c', 'user.name=Test', '-c', 'user.email=test@example.com', '-c', 'commit.gpgsign=false'];
  await succeed(repository, 'git', ...author, 'commit', '--quiet', '--message', 'All');

  mkdirSync(app);
  await succeed(app, 'npm', 'init', '--yes');
  const url = `git+${pathToFileURL(repository).href}`;
  await succeed(app, 'npm', 'install', url, '--prefer-offline', '--ignore-scripts=false', '--no-audit', '--no-fund');
  await showsARunInTheStudio(app);
}, 900_000);
