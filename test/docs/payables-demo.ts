// A copy of examples/payables, started by its npm script on ports of its own.
import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { cpSync, mkdirSync, mkdtempSync, readFileSync, rmSync, symlinkSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { dirname, join } from 'node:path';
import { vi } from 'vitest';
import { freePort } from '../../src/server/ports.js';
import { cliFile, startProgram } from '../support/cli.js';
import { projectRoot } from '../support/folders.js';

const PACKAGES = ['zod', 'hono', '@hono/node-server', 'libsql', 'unpdf'];

function copyOfExample() {
  const root = mkdtempSync(join(tmpdir(), 'polder payables '));
  const app = join(root, 'examples/payables');
  cpSync(`${projectRoot}examples/payables`, app, { recursive: true, filter: (path) => !path.endsWith('.polder') });
  for (const name of ['polder', ...PACKAGES]) {
    const link = join(root, 'node_modules', name);
    mkdirSync(dirname(link), { recursive: true });
    symlinkSync(name === 'polder' ? projectRoot : `${projectRoot}node_modules/${name}`, link);
  }
  return { root, app };
}

export async function startDemo(args: string[] = [], providers: Record<string, string> = {}) {
  const { root, app } = copyOfExample();
  const [web, bank, temporal] = [await freePort(), await freePort(), await freePort()];
  const env = { ...providers, WEB_PORT: `${web}`, BANK_PORT: `${bank}`, TEMPORAL_ADDRESS: `127.0.0.1:${temporal}` };
  const [, ...script] = JSON.parse(readFileSync(`${projectRoot}package.json`, 'utf8')).scripts.payables.split(' ');
  const child = spawn(process.execPath, [...script, ...args], { cwd: root, env: { ...process.env, ...env } });
  const closed = once(child, 'close');
  let stdout = '';
  let stderr = '';
  child.stdout.setEncoding('utf8').on('data', (text) => (stdout += text));
  child.stderr.setEncoding('utf8').on('data', (text) => (stderr += text));

  async function stop() {
    child.kill();
    await closed;
    rmSync(root, { recursive: true, force: true });
  }

  const isUp = () => stdout.includes('The studio');
  await vi.waitUntil(() => isUp() || child.exitCode !== null, { timeout: 110_000 }).catch(() => undefined);
  if (!isUp()) {
    await stop();
    throw new Error(`The demo did not start.\n${stdout}${stderr}`);
  }

  return {
    app,
    stop,
    webUrl: `http://127.0.0.1:${web}`,
    /** With the page's ports. */
    stdout: () => stdout.replaceAll(`:${web}/`, ':3000/').replaceAll(`:${bank}/`, ':3001/'),
    stderr: () => stderr,
    /** Runs a command as the page gives it, in the app's folder. */
    shell(command: string) {
      const moved = command.replace(':3000/', `:${web}/`).replace(':3001/', `:${bank}/`);
      const polder = `polder() { '${process.execPath}' '${cliFile}' "$@"; }`;
      return startProgram('sh', ['-c', `${polder}; ${moved}`], { cwd: app, env, stdin: '' }).ended;
    },
    /** Asks the HTTP API as a user. */
    api(user: string, path: string, body?: unknown) {
      const headers = { cookie: `user=${user}`, 'content-type': 'application/json' };
      const request = { method: body ? 'POST' : 'GET', headers, body: JSON.stringify(body) };
      return fetch(`http://127.0.0.1:${web}/ops/api${path}`, request);
    },
  };
}

export type Demo = Awaited<ReturnType<typeof startDemo>>;
