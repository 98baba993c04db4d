// What `polder replay` of a long run costs, beside release 1. Each replays a run that it has made itself.
import { execFile } from 'node:child_process';
import { randomUUID } from 'node:crypto';
import { cpSync, mkdirSync, mkdtempSync, rmSync, symlinkSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { promisify } from 'node:util';
import { buildRelease, projectRoot } from '../../test/releases/build-release.js';
import { startWorker } from '../../test/releases/installation.js';
import { medians } from '../figures.js';
import { benchFile, type Lab, type Scenario } from '../lab.js';
import { task } from '../model.js';

const RELEASE_1 = '53836f9';
/** Prints the CPU time of the whole process, its threads included, as it exits. */
const CPU_PROBE = `data:text/javascript,import { isMainThread } from 'node:worker_threads';
  if (isMainThread) process.on('exit', () => console.error('cpu=' + (process.cpuUsage().user + process.cpuUsage().system)));`;

/** Makes the run, and gives what replays it. */
async function recordWith(lab: Lab, polder: string, app: string, turns: number): Promise<() => Promise<number>> {
  const { address, client, env } = lab.world;
  cpSync(benchFile('app'), app, { recursive: true });
  mkdirSync(join(app, 'node_modules'));
  symlinkSync(polder, join(app, 'node_modules/polder'));
  symlinkSync(join(polder, 'node_modules/zod'), join(app, 'node_modules/zod'));

  const id = randomUUID();
  const worker = await startWorker({ polder, app, address, taskQueue: id, env });
  await client.workflow
    .execute('compressed', { workflowId: id, taskQueue: id, args: [task({ turns })] })
    .finally(() => worker.stop());
  return async () => {
    const command = ['--import', CPU_PROBE, join(polder, 'dist/cli/main.js'), 'replay', id, '--app', app];
    const { stderr } = await promisify(execFile)(process.execPath, command, { env: { TEMPORAL_ADDRESS: address } });
    return Number(/cpu=(\d+)/.exec(stderr)?.[1]) / 1e6;
  };
}

export const replay: Scenario = {
  async measure(lab) {
    const turns = lab.size(3_000, 10);
    const folder = mkdtempSync(join(tmpdir(), 'polder-bench-'));
    try {
      const ours = await recordWith(lab, projectRoot, join(folder, 'now'), turns);
      const earlier = await recordWith(lab, await buildRelease(RELEASE_1), join(folder, 'then'), turns);
      const [value, theirs] = await medians(lab.size(3, 1), ours, earlier);
      const peer = { name: 'release 1', value: theirs };
      return [{ work: `Replay of ${turns} turns`, unit: 'CPU-seconds', value, peer, goal: { atMost: 0.5 } }];
    } finally {
      rmSync(folder, { recursive: true });
    }
  },
};
