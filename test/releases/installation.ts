// One built copy of Polder, used as a deployment uses it: its command line for a worker, and its client.
import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { createRequire } from 'node:module';
import { join } from 'node:path';
import { pathToFileURL } from 'node:url';

export interface Deployment {
  /** The folder that holds Polder's package.json and dist/. */
  polder: string;
  app: string;
  address: string;
  taskQueue: string;
  /** A stand-in provider's keys and URLs. */
  env?: Record<string, string>;
}

/** Starts `polder worker` in a process of its own, and waits until it polls. */
export async function startWorker({ polder, app, address, taskQueue, env }: Deployment) {
  const child = spawn(process.execPath, [join(polder, 'dist/cli/main.js'), 'worker', '--json', '--app', app], {
    env: {
      ...process.env,
      ...env,
      TEMPORAL_ADDRESS: address,
      POLDER_TASK_QUEUE: taskQueue,
      // The file does not exist, which hides the machine's own Temporal profiles.
      TEMPORAL_CONFIG_FILE: join(app, 'no-profiles.toml'),
    },
    stdio: ['ignore', 'pipe', 'pipe'],
  });
  let log = '';
  child.stderr.setEncoding('utf8').on('data', (text) => (log += text));
  const exited = once(child, 'close');

  // With --json, the worker prints to stdout only when it is ready.
  const ready = await Promise.race([once(child.stdout, 'data').then(() => true), exited.then(() => false)]);
  if (!ready) throw new Error(`The worker of ${polder} did not start:\n${log}`);

  return {
    /** Stops it as a deploy does. */
    async stop() {
      child.kill('SIGTERM');
      await exited;
    },
  };
}

/** That copy's `AgentClient`, on the version of Temporal's SDK that the copy has installed. */
export async function connect({ polder, address, taskQueue }: Deployment) {
  const temporal: typeof import('@temporalio/client') = createRequire(join(polder, 'package.json'))(
    '@temporalio/client',
  );
  const { AgentClient }: typeof import('polder/client') = await import(
    pathToFileURL(join(polder, 'dist/client.js')).href
  );
  const connection = await temporal.Connection.connect({ address });
  return new AgentClient({ client: new temporal.Client({ connection }), taskQueue });
}
