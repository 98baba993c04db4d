// Signals and updates that reach a run while it waits, on a server that allows a run few updates.
import type { TestApp } from 'polder/testing';
import type { Run } from 'polder/client';
import { afterAll, beforeAll, describe, expect, it } from 'vitest';
import { startEmbeddedServer, type EmbeddedServer } from '../../src/server/embedded-server.js';
import { serve } from '../support/apps.js';
import { asksForEver, asksTwice, calls } from '../apps/limits/agents.js';
import { historiesOf, LIMITS_APP } from '../support/limits.js';

const MAX_UPDATES = 20;

let server: EmbeddedServer;
let app: TestApp;
beforeAll(async () => {
  server = await startEmbeddedServer({ settings: [`history.maxTotalUpdates=${MAX_UPDATES}`] });
  app = await serve(LIMITS_APP, { address: server.address });
});
afterAll(async () => {
  await app.close();
  await server.stop();
});

async function requestOf(run: Run<unknown>) {
  await expect.poll(() => run.pending(), { interval: 10 }).toHaveLength(1);
  return (await run.pending())[0]!.id;
}

describe('updates', () => {
  it('that change nothing cannot use up those that an answer needs', async () => {
    const run = await app.client.start(asksTwice, null);
    const first = await requestOf(run);
    const refusals = [];
    for (let sent = 0; sent < 2 * MAX_UPDATES; sent++) refusals.push(await run.interrupt().catch(({ code }) => code));
    expect(new Set(refusals)).toEqual(new Set([false, 'HistoryTooLarge']));
    await run.answer(first, 'one');
    await run.answer(await requestOf(run), 'two');
    expect(await run.result()).toBe('two');
    expect(await historiesOf(app, run.handle)).toHaveLength(2);
  });

  it('fail a function that would wait for one more than the server takes', async () => {
    const run = await app.client.start(asksForEver, null);
    const ending = run.result().catch((error) => error);
    let ended = false;
    void ending.then(() => (ended = true));
    while (!ended) for (const { id } of await run.pending()) await run.answer(id, 'yes');
    expect(await ending).toMatchObject({ code: 'HistoryTooLarge', node: 'asksForEver' });
  });
});

it('fails a run that signals have filled, before the server ends it', async () => {
  const run = await app.client.start(asksTwice, null);
  await requestOf(run);
  // The query waits for the worker to have seen the signal.
  for (let sent = 0; sent < 30 && (await run.pending()).length > 0; sent++)
    await run.handle.signal('noise', 'x'.repeat(1_900_000));
  await expect(run.result()).rejects.toMatchObject({ code: 'HistoryTooLarge', node: 'asksTwice/first' });
});

it('lists and takes answers to many gated calls, though their arguments pass the payload limit together', async () => {
  const run = await app.client.start(calls, { tool: 'gated', count: 15, argumentBytes: 150_000 });
  const answered = new Set<string>();
  while (answered.size < 15) {
    for (const { id } of await run.pending()) await run.approve(id).then(() => answered.add(id));
  }
  expect(await run.result()).toEqual(Array(15).fill(0));
});
