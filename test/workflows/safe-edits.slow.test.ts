// Edits that docs/changing-graphs.md calls safe, at sizes and times where they change what fits a workflow task.
import { randomUUID } from 'node:crypto';
import { scriptedModel, type TestApp } from 'polder/testing';
import { afterAll, beforeAll, expect, it } from 'vitest';
import { serve } from '../support/apps.js';
import { APP, besidePayment, editedApp, ending, request, start } from './faults.js';

const AGENTS = ['grows', 'shrinks', 'emitsMore', 'emitsLess', 'renamesPure', 'addsPure', 'removesPure'];
const options = { model: scriptedModel(() => 'Read.'), worker: { taskQueue: randomUUID() } };
const waiting = new Map<string, { id: string; asked: string }>();
let app: TestApp;
let next: string;

beforeAll(async () => {
  const old = await serve(APP, options);
  for (const agent of AGENTS) {
    const { id, run } = await start(old, agent);
    waiting.set(agent, { id, asked: await request(run) });
  }
  await old.close();
  next = editedApp();
  app = await serve(next, options);
}, 240_000);
afterAll(() => app.close());

it.each(AGENTS)('an open run goes on after the edit: %s', async (agent) => {
  const { id, asked } = waiting.get(agent)!;
  const run = app.client.get(id);
  await besidePayment(app, async () => {
    await run.answer(asked, 'Yes.');
    expect(await ending(run)).toBe('Yes.');
  });
});

it('every event of a flood is recorded', async () => {
  const events = [];
  for await (const event of app.client.get(waiting.get('emitsLess')!.id).events()) events.push(event.type);
  expect(events.filter((type) => type === 'custom')).toHaveLength(20);
});
