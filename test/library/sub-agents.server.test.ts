import { once } from 'node:events';
import { scriptedModel, type TestApp } from 'polder/testing';
import { afterAll, beforeAll, expect, it } from 'vitest';
import { ModelError } from '../../src/models/gateway.js';
import { checkApp } from '../../src/app/check-app.js';
import { loadApp } from '../../src/app/load-app.js';
import { boss, items, race } from '../apps/library/agents.js';
import { serve } from '../support/apps.js';
import { tempFolder } from '../support/folders.js';
import { call, calls, outcome } from './support.js';

const started = new Set<string>();
const aborted = new Set<string>();

async function hasFrames(workflowId: string) {
  const { events } = await app.client.get(workflowId).handle.fetchHistory();
  return events!.some((event) => event.workflowExecutionSignaledEventAttributes);
}

const model = scriptedModel(async ({ prompt, node }, { signal, attempt, onDelta }) => {
  const [first, last] = [prompt[0], prompt.at(-1)];
  const input = first?.role === 'user' ? first.text : '';
  if (node === 'items') {
    if (attempt > 1) return '[1, 2, 3]';
    onDelta({ type: 'textDelta', text: '[1, 9, ' });
    await expect.poll(() => hasFrames(input)).toBe(true);
    throw new ModelError('ModelFailed', 'The connection broke.', { retryable: true });
  }
  if (node === 'race/quick')
    return expect
      .poll(() => started.has(input))
      .toBe(true)
      .then(() => 'quick');
  if (node !== 'help') {
    if (last?.role === 'tool') return last.results.map(outcome).join(', ');
    return calls(call('helper', { input }), call('helper', { input: 'refuse' }));
  }
  if (input === 'refuse') throw new ModelError('ModelRefused', 'No.');
  if (input.startsWith('hang')) {
    started.add(input);
    await once(signal, 'abort');
    aborted.add(input);
    signal.throwIfAborted();
  }
  return `helped with ${input}`;
});

let app: TestApp;
beforeAll(async () => void (app = await serve('test/apps/library', { model })));
afterAll(() => app.close());

it('runs an agent tool as a child workflow, whose failure is a result and whose usage is passed up', async () => {
  const run = await app.client.start(boss, 'this');
  expect(await run.result()).toBe('helped with this, ModelRefused');
  const { events } = await run.handle.fetchHistory();
  const children = events!.flatMap(
    (event) => event.childWorkflowExecutionStartedEventAttributes?.workflowType?.name ?? [],
  );
  expect(children).toEqual(['helper', 'helper']);
  expect((await run.status()).usage.byNode['singleRun/execute/helper/help']).toMatchObject({ modelCalls: 2 });
});

it('passes cancellation down to an agent tool', async () => {
  const run = await app.client.start(boss, 'hang for the boss');
  await expect.poll(() => started).toContain('hang for the boss');
  await run.cancel();
  await expect(run.result()).rejects.toMatchObject({ code: 'Cancelled' });
  await expect.poll(() => aborted).toContain('hang for the boss');
});

it('cancels the sub-agent that lost a firstSuccess', async () => {
  expect(await (await app.client.start(race, 'hang in the race')).result()).toBe('quick');
  await expect.poll(() => aborted).toContain('hang in the race');
});

it('marks the items of a stream whose request is retried', async () => {
  const id = `items-${app.taskQueue}`;
  expect(await (await app.client.start(items, id, { id })).result()).toEqual([1, 9, 'restart', 1, 2, 3]);
});

it('refuses an agent tool whose agent is not exported', async () => {
  const folder = tempFolder({
    'agents.ts': `
      import { agent, agentTool, singleRunStrategy } from 'polder';
      import { z } from 'zod';
      const hidden = agent({ name: 'hidden', input: z.string(), strategy: singleRunStrategy() });
      export const boss = agent({ name: 'boss', input: z.string(), tools: [agentTool(hidden)], strategy: singleRunStrategy() });`,
  });
  expect(checkApp(await loadApp(folder)).errors).toEqual([
    { node: 'boss', message: expect.stringContaining('sub-agent "hidden" is not exported') },
  ]);
});
