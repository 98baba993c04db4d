// What `polder backtest` of unchanged runs takes, beside running them, and whether its memory grows with their number.
import { execFile } from 'node:child_process';
import { cpSync, mkdtempSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { setTimeout as delay } from 'node:timers/promises';
import { promisify } from 'node:util';
import pLimit from 'p-limit';
import { projectRoot } from '../../test/releases/build-release.js';
import { medians, timed } from '../figures.js';
import { benchFile, type Scenario } from '../lab.js';

const RUNS_AT_ONCE = 200;
/** Prints the most that the heap has held after a collection, of which it makes five a second. */
const HEAP_PROBE = `data:text/javascript,import { isMainThread } from 'node:worker_threads';
  let peak = 0;
  const look = () => { gc(); peak = Math.max(peak, process.memoryUsage().heapUsed); };
  if (isMainThread) { setInterval(look, 200).unref(); process.on('exit', () => { look(); console.error('heap=' + peak); }); }`;

export const backtest: Scenario = {
  async measure(lab) {
    const [runs, turns] = lab.size([1_000, 5], [20, 5]);
    const { address, client } = lab.world;
    const worker = await lab.worker('polder');
    const inTurn = pLimit(RUNS_AT_ONCE);
    const onServer = await timed(() =>
      Promise.all(Array.from({ length: runs }, () => inTurn(() => worker.loop({ turns })))),
    );
    await worker.kill();
    while ((await client.workflow.count('ExecutionStatus = "Completed"')).count < runs) await delay(200);

    const app = mkdtempSync(join(tmpdir(), 'polder-bench-'));
    cpSync(benchFile('app'), app, { recursive: true });
    const set = join(app, 'runs.jsonl');
    // It has no provider's key, so a model call would fail its case.
    const polder = (args: string[], nodeFlags: string[] = []) =>
      promisify(execFile)(
        process.execPath,
        [...nodeFlags, join(projectRoot, 'dist/cli/main.js'), ...args, '--app', app],
        {
          env: { TEMPORAL_ADDRESS: address, POLDER_TASK_QUEUE: worker.taskQueue },
        },
      );
    async function play(count: number, source: string[], nodeFlags?: string[]): Promise<string> {
      const { stdout, stderr } = await polder(['backtest', ...source, '--limit', `${count}`], nodeFlags);
      if (!stdout.includes(`${count} cases: ${count} same.`)) throw new Error(`Not all runs are the same:\n${stdout}`);
      return stderr;
    }
    const heapOf = async (count: number): Promise<number> =>
      Number(/heap=(\d+)/.exec(await play(count, [set], ['--expose-gc', '--import', HEAP_PROBE]))?.[1]) / 1e6;

    try {
      await polder(['export', '--agent', 'loop', '--out', set]);
      const timing = (source: string[]) => () => timed(() => play(runs, source));
      const [fromServer, fromFile] = await medians(lab.size(3, 1), timing([]), timing([set]));
      const peer = { name: 'running them', value: onServer / 1000 };
      const work = `Back-test of ${runs} unchanged runs of ${turns} turns`;
      const fewer = { name: `of ${runs / 4} runs`, value: await heapOf(runs / 4) };
      return [
        { work, unit: 's', value: fromServer / 1000, peer, goal: { atMost: 0.1 } },
        { work: 'The same from an export', unit: 's', value: fromFile / 1000, peer, goal: { atMost: 0.1 } },
        { work: 'Its largest heap', unit: 'MB', value: await heapOf(runs), peer: fewer, goal: { atMost: 1.25 } },
      ];
    } finally {
      rmSync(app, { recursive: true });
    }
  },
};
