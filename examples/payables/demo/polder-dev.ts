// Runs `polder dev`, which has the Temporal server, the worker and the studio, for as long as this process.
import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { createRequire } from 'node:module';
import { dirname, join } from 'node:path';
import { createInterface } from 'node:readline';

const polderFolder = dirname(createRequire(import.meta.url).resolve('polder/package.json'));

/** Gives the studio's link, once the worker is ready. */
export async function startPolderDev(app: string): Promise<string> {
  const args = [join(polderFolder, 'dist/cli/main.js'), 'dev', '--app', app, '--json'];
  const dev = spawn(process.execPath, args, { stdio: ['ignore', 'pipe', 'inherit'] });
  dev.on('exit', (code) => process.exit(code ?? 1));
  process.on('exit', () => dev.kill());
  for (const signal of ['SIGINT', 'SIGTERM'] as const) process.on(signal, () => dev.kill());

  const [line] = await once(createInterface(dev.stdout), 'line');
  const { studio, error } = JSON.parse(line);
  if (error) {
    console.error(error.message);
    process.exit(1);
  }
  return `${studio.url}/#token=${studio.token}`;
}
