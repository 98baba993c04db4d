// Runs that pass Temporal's limits many times over. Each is run once.
import { setTimeout as delay } from 'node:timers/promises';
import { median, timed, type Figure } from '../figures.js';
import type { BenchWorker, Lab, Scenario } from '../lab.js';

const SAMPLE_MS = 1000;

async function endure(lab: Lab, work: string, run: (polder: BenchWorker) => Promise<unknown>): Promise<Figure[]> {
  const polder = await lab.worker('polder');
  const megabytes: number[] = [];
  let running = true;
  async function sample() {
    for (; running; await delay(SAMPLE_MS)) megabytes.push((await polder.memory()).rss / 1e6);
  }
  const [took] = await Promise.all([timed(() => run(polder)).finally(() => (running = false)), sample()]);
  const quarter = (number: number) => {
    const from = Math.floor((megabytes.length * (number - 1)) / 4);
    return median(megabytes.slice(from, Math.max(from + 1, Math.floor((megabytes.length * number) / 4))));
  };
  return [
    { work, unit: 's', value: took / 1000 },
    {
      work: "The worker's resident memory in the last quarter",
      unit: 'MB',
      value: quarter(4),
      peer: { name: 'in the second', value: quarter(2) },
      goal: { atMost: 1.25 },
    },
    { work: 'Its peak', unit: 'MB', value: Math.max(...megabytes) },
  ];
}

export const longRun: Scenario = {
  measure(lab) {
    const turns = lab.size(10_000, 30);
    return endure(lab, `${turns} turns of 4 KB, history compressed`, (polder) => polder.loop({ turns }, 'compressed'));
  },
};

export const largeTranscript: Scenario = {
  measure(lab) {
    const turns = lab.size(120, 5);
    const bytes = 50_000;
    const work = `${turns} turns to a transcript of ${(turns * bytes) / 1e6} MB, with no compression`;
    return endure(lab, work, (polder) => polder.loop({ turns, bytes }));
  },
};

export const wideMap: Scenario = {
  measure(lab) {
    const items = Array.from({ length: lab.size(5_000, 50) }, (_, turn) => ({ turn, bytes: 20_000 }));
    return endure(lab, `A parallelMap over ${items.length} items with 20 KB results`, async (polder) => {
      const lines = (await (await polder.start('map', items)).result()) as string[];
      if (!items.every(({ turn }) => lines[turn] === `Page ${turn} has 20000 characters.`))
        throw new Error('The map lost or reordered items.');
    });
  },
};
