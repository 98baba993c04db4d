// Runs of test/apps/ledger that hold every name which the ledger adds to the stored format, open and closed.
import { setTimeout as delay } from 'node:timers/promises';
import type { Run } from '../../src/client.js';
import { scriptedModel, type TestApp } from '../../src/testing.js';
import { loseConnection, Outside, throwing } from '../apps/ledger/outside.js';
import { replyThatCalls } from '../apps/ledger/replies.js';

const outsides = new Map<string, Outside>();
let replies: string[][] = [];

export const ledgerOptions = {
  model: scriptedModel((request) => replyThatCalls(replies, request)),
  worker: { dependencies: { outsides } as never },
};

async function start({ client }: TestApp, agent: string, id: string, hooks: Partial<Outside>) {
  outsides.set(id, Object.assign(new Outside(), hooks));
  return client.start(agent, id, { id });
}

async function until(holds: () => unknown) {
  for (let polls = 0; !(await holds()); polls++) {
    if (polls > 600) throw new Error(`Gave up waiting for ${String(holds)}.`);
    await delay(100);
  }
}

const request = (run: Run<unknown>) => until(async () => (await run.pending()).length > 0);

const halves: Record<string, (app: TestApp, id: string) => Promise<Run<unknown>>> = {
  async settled(app, id) {
    const run = await start(app, 'doubter', id, { after: { pay: loseConnection } });
    await request(run);
    await run.settle(outsides.get(id)!.keys[1]!, { happened: true, result: { reference: 'B-7' }, by: 'ann' });
    return run;
  },
  unwinding: (app, id) => start(app, 'wireOrder', id, { before: { check: throwing(new Error('We are closed.')) } }),
  /** The model rewords its refund, which is withheld once the sub-agent can go no further. */
  async reworded(app, id) {
    replies = [['refund 3']];
    const run = await start(app, 'mixed', id, { after: { charge: loseConnection } });
    await request(run);
    await until(() => outsides.get(id)!.effects.includes('refund 3'));
    await until(async () => (await run.ledger()).every(({ status }) => status === 'done'));
    await run.cancel();
    await run.result().catch(() => undefined);
    replies = [['refund 4'], ['charge 5']];
    await run.resume({ from: 'begin' });
    await until(async () => (await run.ledger()).some(({ tool, status }) => `${tool} ${status}` === 'charge done'));
    return run;
  },
};

export const ledgerRuns = Object.fromEntries(
  Object.entries(halves).flatMap(([name, begin]) => [
    [
      `${name}-open`,
      async (app: TestApp) => {
        const run = await begin(app, `${name}-open`);
        await request(run);
        return run;
      },
    ],
    [
      `${name}-closed`,
      async (app: TestApp) => {
        const run = await begin(app, `${name}-closed`);
        for await (const event of run.events()) {
          const isOpen = event.type === 'request' && (await run.pending()).some(({ id }) => id === event.request.id);
          if (isOpen) await run.answer(event.request.id, 'leave');
          if (event.type === 'end' && (await run.inspect()).status !== 'running') break;
        }
        return run;
      },
    ],
  ]),
);
