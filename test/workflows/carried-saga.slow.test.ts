// While a run continues as new, none of its nodes is running. A saga that is open then must still be undone.
import type { TestApp, TestAppOptions } from 'polder/testing';
import { afterAll, beforeAll, expect, it } from 'vitest';
import { carriesSaga } from '../apps/business/agents.js';
import { serve } from '../support/apps.js';
import { readLedger } from '../support/ledger.js';
import { newLedger, startRestless } from '../support/people.js';

const APP = 'test/apps/business';
const IN_CHUNKS = 600_000;

/** The run is cancelled during the first activity of this type after its write. */
let ambush: { ledger: string; type: string } | undefined;

const worker: TestAppOptions['worker'] = {
  interceptors: {
    activity: [
      ({ info }) => ({
        inbound: {
          async execute(input, next) {
            if (ambush?.type === info.activityType && readLedger(ambush.ledger).length > 0) {
              ambush = undefined;
              await app.client.get(info.workflowExecution!.workflowId).handle.cancel();
            }
            return next(input);
          },
        },
      }),
    ],
  },
};

let app: TestApp;
beforeAll(async () => void (app = await serve(APP, { worker })));
afterAll(() => app.close());

it.each([
  ['in a node that then ends well', 'check', 0],
  ['while its state is saved', 'polder.saveState', IN_CHUNKS],
  ['while its state is loaded', 'polder.loadState', IN_CHUNKS],
])('undoes a saga whose run is cancelled %s', async (_when, type, characters) => {
  const ledger = newLedger();
  ambush = { ledger, type };
  const run = await startRestless(app.client, carriesSaga.name, { ledger, characters });
  await expect(run.result()).rejects.toMatchObject({ code: 'Cancelled' });
  expect(readLedger(ledger)).toEqual(['reserved', 'released']);
  expect(await run.ledger()).toMatchObject([{ tool: 'reserve', status: 'undone' }]);
  expect((await run.replay({ app: APP })).verdict).toBe('same');

  await run.resume();
  await run.result();
  expect(readLedger(ledger)).toEqual(['reserved', 'released', 'reserved']);
});

it('undoes a saga whose state is too large to carry over', async () => {
  const ledger = newLedger();
  const run = await startRestless(app.client, carriesSaga.name, { ledger, characters: 17_000_000 });
  await expect(run.result()).rejects.toMatchObject({ code: 'HistoryTooLarge' });
  expect(readLedger(ledger)).toEqual(['reserved', 'released']);
});
