import { randomUUID } from 'node:crypto';
import { cpSync, readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, it } from 'vitest';
import { loseConnection, Outside } from '../../apps/ledger/outside.js';
import { serve, serveForTest } from '../../support/apps.js';
import { scratch } from '../../support/cases.js';

const withoutVerify = scratch('without-verify');
cpSync('test/apps/ledger', withoutVerify, { recursive: true });
function edit(file: string, was: string, now: string) {
  const path = join(withoutVerify, file);
  writeFileSync(path, readFileSync(path, 'utf8').replace(was, now));
}
edit('tools.ts', 'async verify(', 'async formerly(');
// At its old place, the call would simply get its old error.
edit('agents.ts', "line('charger',", "line('biller',");

it('a resume does not repeat a call that was cut off, where verify cannot be asked again', async () => {
  const id = randomUUID();
  const outside = Object.assign(new Outside(), { before: { charge: loseConnection } });
  const worker = { taskQueue: id, dependencies: { outsides: new Map([[id, outside]]) } as never };
  const first = await serve('test/apps/ledger', { worker });
  try {
    const run = await first.client.start('charger', id, { id });
    await expect(run.result()).rejects.toMatchObject({ code: 'OutcomeUnknown' });
  } finally {
    await first.close();
  }

  // The request reaches the bank after all.
  Object.assign(outside, { before: {}, effects: ['charge 5'] });
  const run = (await serveForTest(withoutVerify, { worker })).client.get(id);
  await run.resume({ from: 'charge5' });
  const ending = await run.result().catch((error) => error.code);
  expect([ending, outside.effects]).toEqual(['OutcomeUnknown', ['charge 5']]);
});
