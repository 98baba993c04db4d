import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { resolve } from 'node:path';
import { fileURLToPath } from 'node:url';

const root = fileURLToPath(new URL('../..', import.meta.url));
const SCRIPT = `
  import { createWorker } from './dist/worker.js';
  const worker = await createWorker(JSON.parse(process.argv[1]));
  process.on('disconnect', () => process.exit(1));
  process.send('ready');
  await worker.run();
  process.exit(0);
`;

/** A worker in a process of its own, from the built package. `env` names its providers. */
export async function spawnWorker(options: {
  app: string;
  address: string;
  taskQueue: string;
  env?: Record<string, string>;
  worker?: object;
}) {
  const { app, address, taskQueue, env, worker } = options;
  const settings = JSON.stringify({ app: resolve(root, app), taskQueue, ...worker });
  const child = spawn(process.execPath, ['--input-type=module', '--eval', SCRIPT, settings], {
    cwd: root,
    env: { ...process.env, ...env, TEMPORAL_ADDRESS: address },
    stdio: ['ignore', 'pipe', 'pipe', 'ipc'],
  });
  let log = '';
  for (const stream of [child.stdout, child.stderr]) stream?.on('data', (text) => (log += text));
  const exited = once(child, 'exit');
  await Promise.race([
    once(child, 'message'),
    exited.then(() => Promise.reject(new Error(`The worker exited:\n${log}`))),
  ]);
  return {
    log: () => log,
    async kill(signal: NodeJS.Signals = 'SIGKILL') {
      child.kill(signal);
      await exited;
    },
  };
}
