// With a model that takes its time, as real ones do.
import { setTimeout as delay } from 'node:timers/promises';
import { medians, timed } from '../figures.js';
import type { BenchWorker, Scenario } from '../lab.js';
import { HANDWRITTEN } from './against-peers.js';

const HEARTBEATING = `${HANDWRITTEN} with heartbeats`;
/** The server publishes its counts once a second. */
const METRICS_LAG_MS = 2_500;

function streamed(worker: BenchWorker, runs: number, streamMs: number, workflow?: string) {
  return Promise.all(Array.from({ length: runs }, () => worker.loop({ turns: 0, streamMs }, workflow)));
}

export const actions: Scenario = {
  async measure(lab) {
    const turn = lab.size({ turns: 1, waitMs: 5_000, streamMs: 15_000 }, { turns: 1, waitMs: 100, streamMs: 100 });
    async function count(worker: BenchWorker, workflow: string) {
      const before = await lab.actions();
      await worker.loop(turn, workflow);
      await delay(METRICS_LAG_MS);
      return (await lab.actions()) - before;
    }
    const value = await count(await lab.worker('polder'), 'slowLoop');
    const theirs = await count(
      await lab.worker('handwritten', { heartbeats: true, toolMs: 5_000 }),
      'heartbeatingLoop',
    );
    const work = 'An unwatched turn: 5 s silent, 5 s of a tool, 15 s of text';
    return [
      { work, unit: 'Actions', value, goal: { atMost: 20 } },
      { work: `The same by a ${HEARTBEATING}`, unit: 'Actions', value: theirs },
    ];
  },
};

export const streams: Scenario = {
  async measure(lab) {
    const [runs, streamMs] = lab.size([200, 10_000], [5, 200]);
    const [polder, handwritten] = [await lab.worker('polder'), await lab.worker('handwritten', { heartbeats: true })];
    const rate = (count: number, ms: number, worker: BenchWorker, workflow?: string) => async () =>
      count / ((await timed(() => streamed(worker, count, ms, workflow))) / 1000);
    const rates = (count: number, ms: number) =>
      [rate(count, ms, polder), rate(count, ms, handwritten, 'heartbeatingLoop')] as const;
    await medians(1, ...rates(lab.size(10, 1), 200));
    const [value, theirs] = await medians(lab.size(3, 1), ...rates(runs, streamMs));
    const work = `${runs} concurrent runs with replies of ${streamMs / 1000} s`;
    return [{ work, unit: 'runs/s', value, peer: { name: HEARTBEATING, value: theirs }, goal: { atLeast: 0.9 } }];
  },
};

export const rateLimit: Scenario = {
  settings: ['frontend.namespaceRPS=50'],
  async measure(lab) {
    const [runs, streamMs] = lab.size([40, 10_000], [5, 200]);
    const polder = await lab.worker('polder');
    const samples = lab.size(3, 1);
    let requests = 0;
    lab.onRequest = () => void requests++;
    const [took] = await medians(samples, () => timed(() => streamed(polder, runs, streamMs)));
    const work = `${runs} runs with replies of ${streamMs / 1000} s, under 50 requests a second`;
    return [
      { work, unit: 's', value: took / 1000 },
      {
        work: `Model calls repeated, of ${samples * runs}`,
        unit: 'calls',
        value: requests - samples * runs,
        goal: { atMost: 0 },
      },
    ];
  },
};
