// Polder beside Temporal's own integration, a hand-written workflow and LangGraph.js.
import { execFile } from 'node:child_process';
import { promisify } from 'node:util';
import { median, medians, timed } from '../figures.js';
import { benchFile, type BenchWorker, type Scenario } from '../lab.js';

export const HANDWRITTEN = 'hand-written workflow';

export const history: Scenario = {
  peers: true,
  async measure(lab) {
    const turns = lab.size(100, 5);
    const workers = [await lab.worker('polder'), await lab.worker('openaiAgents')] as const;
    for (const worker of workers) await worker.loop({ turns: lab.size(10, 1) });
    const megabytes = new Map<BenchWorker, number>();
    const wallTime = (worker: BenchWorker) => async () => {
      const began = performance.now();
      const handle = await worker.loop({ turns });
      const took = performance.now() - began;
      megabytes.set(worker, (await handle.describe()).historySize! / 1e6);
      return took;
    };
    const [ours, theirs] = await medians(lab.size(3, 1), wallTime(workers[0]), wallTime(workers[1]));
    const name = '@temporalio/openai-agents';
    return [
      {
        work: `History, ${turns} turns of 4 KB`,
        unit: 'MB',
        value: megabytes.get(workers[0])!,
        peer: { name, value: megabytes.get(workers[1])! },
        goal: { atMost: 1 / 30 },
      },
      { work: 'Wall time, the same', unit: 'ms', value: ours, peer: { name, value: theirs }, goal: { atMost: 0.7 } },
    ];
  },
};

export const latency: Scenario = {
  async measure(lab) {
    const [polder, handwritten] = [await lab.worker('polder'), await lab.worker('handwritten')];
    const wallTime = (worker: BenchWorker) => () => timed(() => worker.loop({ turns: 10 }));
    await medians(lab.size(5, 0), wallTime(polder), wallTime(handwritten));
    const [value, theirs] = await medians(lab.size(21, 1), wallTime(polder), wallTime(handwritten));
    const peer = { name: HANDWRITTEN, value: theirs };
    return [{ work: 'Wall time, 10 turns', unit: 'ms', value, peer, goal: { atMost: 1.05 } }];
  },
};

export const throughput: Scenario = {
  async measure(lab) {
    const [runs, turns] = lab.size([200, 5], [5, 2]);
    const [polder, handwritten] = [await lab.worker('polder'), await lab.worker('handwritten')];
    const rate = (count: number, worker: BenchWorker, workflow?: string) => async () => {
      const took = await timed(() =>
        Promise.all(Array.from({ length: count }, () => worker.loop({ turns }, workflow))),
      );
      return (count * turns) / (took / 1000);
    };
    const rates = (count: number) =>
      [rate(count, polder), rate(count, polder, 'localLoop'), rate(count, handwritten)] as const;
    await medians(1, ...rates(lab.size(10, 1)));
    const [value, local, theirs] = await medians(lab.size(3, 1), ...rates(runs));
    const work = `Throughput, ${runs} concurrent runs of ${turns} turns`;
    const peer = { name: HANDWRITTEN, value: theirs };
    return [
      { work, unit: 'turns/s', value, peer, goal: { atLeast: 0.9 } },
      { work: 'The same with a local tool', unit: 'turns/s', value: local, peer, goal: { atLeast: 1.1 } },
    ];
  },
};

export const nodes: Scenario = {
  peers: true,
  async measure(lab) {
    const samples = lab.size(5, 1);
    const polder = await lab.worker('polder');
    async function run(count: number, async = false) {
      const handle = await polder.start('pure', { nodes: count, async });
      const took = (await handle.result()) as number;
      return { rate: count / (Math.max(1, took) / 1000), events: (await handle.describe()).historyLength };
    }
    const count = lab.size(10_000, 2_000);
    const added = (await run(count)).events - (await run(1)).events;
    const [value, async] = await medians(
      samples,
      async () => (await run(count)).rate,
      async () => (await run(count / 5, true)).rate,
    );
    const script = [benchFile('peers/langgraph.js'), JSON.stringify({ nodes: count / 5, samples })];
    const { stdout } = await promisify(execFile)(process.execPath, script, { env: {} });
    const peer = { name: 'LangGraph.js', value: median(JSON.parse(stdout) as number[]) };
    return [
      { work: 'Pure nodes, inside the workflow', unit: 'nodes/s', value, peer, goal: { atLeast: 10 } },
      { work: 'The same, each returning a promise', unit: 'nodes/s', value: async, peer, goal: { atLeast: 8 } },
      { work: `History that ${count} pure nodes add`, unit: 'events', value: added, goal: { atMost: 0 } },
    ];
  },
};
