// Runs that pass Temporal's limits many times over. Each is run once.
import { setTimeout as delay } from 'node:timers/promises';
import { AgentClient } from '../../src/client.js';
import { median, timed, type Figure } from '../figures.js';
import type { BenchWorker, Lab, Scenario } from '../lab.js';

const SAMPLE_MS = 1000;

function medianOfQuarter(values: readonly number[], quarter: number): number {
  const from = Math.floor((values.length * (quarter - 1)) / 4);
  return median(values.slice(from, Math.max(from + 1, Math.floor((values.length * quarter) / 4))));
}

async function endure(lab: Lab, work: string, run: (polder: BenchWorker) => Promise<unknown>): Promise<Figure[]> {
  const polder = await lab.worker('polder');
  const megabytes: number[] = [];
  let running = true;
  async function sample() {
    for (; running; await delay(SAMPLE_MS)) megabytes.push((await polder.memory()).rss / 1e6);
  }
  const [took] = await Promise.all([timed(() => run(polder)).finally(() => (running = false)), sample()]);
  return [
    { work, unit: 's', value: took / 1000 },
    {
      work: "The worker's resident memory in the last quarter",
      unit: 'MB',
      value: medianOfQuarter(megabytes, 4),
      peer: { name: 'in the second', value: medianOfQuarter(megabytes, 2) },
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

export const manyWrites: Scenario = {
  async measure(lab) {
    const count = lab.size(20_000, 200);
    const { client } = lab.world;
    let id = '';
    const memory = await endure(lab, `${count} writes`, async (polder) => {
      const handle = await polder.start('writes', count);
      id = handle.workflowId;
      await handle.result();
    });

    const segments = [];
    for await (const info of client.workflow.list({ query: `WorkflowId = "${id}"` })) segments.push(info);
    segments.sort((one, other) => +one.startTime - +other.startTime);
    const run = new AgentClient({ client }).get(id);
    let entries = 0;
    const reading = await timed(async () => {
      entries = (await run.ledger()).length;
    });
    if (entries !== count) throw new Error(`The ledger has ${entries} entries.`);

    // A segment's share of the writes is its share of the events. The last one is short, and is left out.
    const full = segments.length > 1 ? segments.slice(0, -1) : segments;
    const events = segments.reduce((sum, { historyLength }) => sum + historyLength, 0);
    const level = (work: string, unit: string, of: (info: (typeof full)[number]) => number): Figure => {
      const values = full.map((info) => of(info) / ((count * info.historyLength) / events));
      const peer = { name: 'in the second', value: medianOfQuarter(values, 2) };
      return {
        work: `${work} for a write in the last quarter`,
        unit,
        value: medianOfQuarter(values, 4),
        peer,
        goal: { atMost: 1.25 },
      };
    };
    return [
      ...memory,
      level('Time', 'ms', ({ startTime, closeTime = new Date() }) => +closeTime - +startTime),
      level('History', 'bytes', ({ historySize = 0 }) => historySize),
      { work: 'run.ledger()', unit: 's', value: reading / 1000 },
    ];
  },
};
