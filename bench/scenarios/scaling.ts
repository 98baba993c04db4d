// Polder beside itself, at another size.
import { setTimeout as delay } from 'node:timers/promises';
import type { StandInRequest } from '../../test/support/stand-in.js';
import { medians, timed } from '../figures.js';
import type { Scenario } from '../lab.js';
import { task } from '../model.js';

export const parallel: Scenario = {
  async measure(lab) {
    const polder = await lab.worker('polder');
    const wallTime = (calls: number) => () =>
      timed(async () => (await polder.start('fanOut', Array(calls).fill(task({ turns: 0, waitMs: 1000 })))).result());
    await wallTime(16)();
    const [value, one] = await medians(lab.size(5, 1), wallTime(16), wallTime(1));
    const peer = { name: 'one call', value: one };
    return [{ work: '16 parallel model calls of 1 s', unit: 'ms', value, peer, goal: { atMost: 1.3 } }];
  },
};

export const length: Scenario = {
  async measure(lab) {
    const [long, short] = lab.size([1000, 100], [25, 5]);
    const polder = await lab.worker('polder');
    const perTurn = (turns: number) => async () => (await timed(() => polder.loop({ turns }, 'compressed'))) / turns;
    await perTurn(short)();
    const [value, atShort] = await medians(lab.size(3, 1), perTurn(long), perTurn(short));
    const work = `Time per turn at ${long} turns, history compressed`;
    return [{ work, unit: 'ms', value, peer: { name: `at ${short} turns`, value: atShort }, goal: { atMost: 1.2 } }];
  },
};

export const heap: Scenario = {
  async measure(lab) {
    const batch = lab.size(40, 3);
    // In debug mode workflows run on the main thread, whose heap can be read.
    const polder = await lab.worker('polder', { debugMode: true });
    async function park() {
      const handle = await polder.start('waits', task({ turns: 1 }));
      while (!((await handle.describe()).memo?.polder as { waiting?: unknown } | undefined)?.waiting) await delay(50);
    }
    async function megabytesPerRun() {
      const before = await polder.memory();
      await Promise.all(Array.from({ length: batch }, park));
      return ((await polder.memory()).heapUsed - before.heapUsed) / batch / 1e6;
    }
    await megabytesPerRun();
    const [value] = await medians(lab.size(3, 1), megabytesPerRun);
    return [{ work: 'Heap per cached run, 20 agents in the app', unit: 'MB', value, goal: { atMost: 1.5 } }];
  },
};

export const takeover: Scenario = {
  async measure(lab) {
    const request = () => new Promise<unknown>((arrived) => (lab.onRequest = arrived));
    let holder = await lab.worker('polder');
    async function seconds() {
      const { taskQueue } = holder;
      const asked = request();
      const handle = await holder.start('loop', task({ turns: 0, waitMs: 60_000 }));
      await asked;
      const heir = await lab.worker('polder', { taskQueue });
      const askedAgain = request();
      const took = await timed(() => holder.kill().then(() => askedAgain));
      holder = heir;
      await handle.terminate();
      return took / 1000;
    }
    const [value] = await medians(lab.size(3, 1), seconds);
    return [{ work: 'From a SIGKILL in a model call to its retry', unit: 's', value, goal: { atMost: 15 } }];
  },
};

export const cancel: Scenario = {
  async measure(lab) {
    const worker = await lab.worker('polder');
    const samples = lab.size(10, 1);
    const times: number[] = [];
    for (let sample = 0; sample < samples; sample++) {
      const asked = new Promise<StandInRequest>((arrived) => (lab.onRequest = arrived));
      const handle = await worker.start('loop', task({ turns: 0, streamMs: 60_000 }));
      const request = await asked;
      // At every phase of the heartbeats.
      await delay(sample * 450);
      times.push(
        await timed(async () => {
          await handle.cancel();
          while (!request.closed) await delay(10);
        }),
      );
    }
    const work = `From a cancel to the end of the provider's request, the slowest of ${samples}`;
    return [{ work, unit: 's', value: Math.max(...times) / 1000, goal: { atMost: 3 } }];
  },
};
