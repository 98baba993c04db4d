import type { AgentError } from 'polder';
import { runInMemory, scriptedModel, type TestApp } from 'polder/testing';
import { afterAll, beforeAll, expect, it } from 'vitest';
import * as agents from '../apps/lifecycle/agents.js';
import { serve } from '../support/apps.js';

const folder = 'test/apps/lifecycle';
// Each call costs 2.
const model = scriptedModel(() => ({ text: 'Yes.', usage: { inputTokens: 1_000_000, outputTokens: 0 } }));
let app: TestApp;

beforeAll(async () => {
  app = await serve(folder, { model });
});
afterAll(() => app.close());

const failureOf = ({ code, node }: AgentError) => ({ code, node });

it.each([
  ['guarded', true],
  ['spender', 'demo/priced'],
  ['thrifty', { code: 'BudgetExceeded', node: 'ask' }],
  ['thriftyParent', { code: 'BudgetExceeded', node: 'spender/ask' }],
  ['late', { code: 'TimedOut', node: 'nap' }],
  ['wordy', { code: 'PayloadTooLarge', node: undefined }],
  ['overloaded', { code: 'PayloadTooLarge', node: 'hand/guarded' }],
] as const)('%s ends alike on Temporal and in memory', async (name, expected) => {
  const onTemporal = await (await app.client.start(name, null)).result().catch(failureOf);
  const inMemory = await runInMemory(agents[name] as never, null, { model, app: folder }).then(
    ({ output }) => output,
    failureOf,
  );

  expect({ onTemporal, inMemory }).toEqual({ onTemporal: expected, inMemory: expected });
});

it('ctx.llm.model names the model that is called, when a run overrides it', async () => {
  const run = await app.client.start(agents.spender, null, { model: 'demo/other' });

  expect(await run.result()).toBe('demo/other');
  expect(model.requests.at(-1)?.model).toBe('demo/other');
});

it('list, inspect and events agree on how a run ended', async () => {
  const run = await app.client.start(agents.spender, null);
  await run.result();
  const { id, agent, status, endedAt, usage, waiting, output } = await run.inspect();
  const events = [];
  for await (const event of run.events()) events.push(event);

  expect(usage).toMatchObject({ modelCalls: 3, cost: 6 });
  expect(events.at(-1)).toMatchObject({ type: 'end', status, output });
  await expect
    .poll(async () => (await app.client.list()).find((listed) => listed.id === id))
    .toMatchObject({ agent, status, endedAt, usage, waiting });
});
