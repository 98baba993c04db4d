// Two versions on one task queue, of which the newer adds agents and tools, or edits a prompt.
import { randomUUID } from 'node:crypto';
import { scriptedModel } from 'polder/testing';
import { describe, expect, inject, it } from 'vitest';
import { loadApp } from '../../src/app/load-app.js';
import { connectedWorker, workerOptionsFor } from '../../src/app/worker-options.js';
import { serverTarget } from '../../src/host/connect.js';
import { serve, serveForTest } from '../support/apps.js';
import { tempFolder } from '../support/folders.js';
import { APP, besidePayment, editedApp, ending, request, start } from './faults.js';

/** It calls the new tools, whether or not they are on offer, and then tells what came of them. */
const model = scriptedModel(({ prompt }) => {
  const last = prompt.at(-1)!;
  if (last.role === 'tool') return last.results.map(({ result }) => (result.ok ? 'ok' : result.error.code)).join();
  const args = { file: last.role === 'user' && last.text };
  return { toolCalls: ['refund', 'credit'].map((name) => ({ name, args })) };
});

const times = <T>(count: number, make: () => Promise<T>) => Promise.all(Array.from({ length: count }, make));

/** Eager activities would stay on the worker that has the run. */
const settings = (taskQueue: string, more: object = {}) => ({
  model,
  worker: { taskQueue, maxEagerActivityReservationsPerWorkflowTask: 0, ...more },
});

describe.concurrent('a rolling deploy', { timeout: 240_000 }, () => {
  it('fails no run of a new agent', async ({ expect, onTestFinished }) => {
    const taskQueue = randomUUID();
    const old = await serve(APP, settings(taskQueue));
    onTestFinished(() => old.close());
    await besidePayment(old, async () => {
      const runs = await times(10, () => start(old, 'fresh'));
      const next = await serve(editedApp(), settings(taskQueue));
      onTestFinished(() => next.close());
      for (const { run, effects } of runs) expect([await ending(run), effects()]).toEqual(['paid', ['pay']]);
    });
  });

  it('fails a run that no worker has the agent for, in the end', async ({ expect, onTestFinished }) => {
    const app = await serve(APP, { model });
    onTestFinished(() => app.close());
    const { run } = await start(app, 'bystandr');
    await expect(run.result()).rejects.toMatchObject({
      code: 'UnknownAgent',
      message: expect.stringContaining('bystander'),
    });
  });

  it.for([
    ['makes each call of a new tool once', true, ['ok', 'ok'], ['refund', 'credit']],
    ['says that a tool did not run, if no worker gets it', false, ['ToolFailed', 'InvalidToolCall'], []],
  ] as const)('%s', async ([, newRunsTools, results, made], { expect, onTestFinished }) => {
    const taskQueue = randomUUID();
    const next = await serve(editedApp(), settings(taskQueue, { enableNonLocalActivities: newRunsTools }));
    onTestFinished(() => next.close());
    // The old worker takes no workflow task here, so that every run offers the tools.
    const options = await workerOptionsFor(await loadApp(APP), { taskQueue }, { gateway: model });
    const old = await connectedWorker(
      { ...options, workflowBundle: undefined },
      serverTarget(inject('temporalAddress')),
    );
    await old.runUntil(async () => {
      for (const { run, effects } of await times(newRunsTools ? 10 : 1, () => start(next, 'biller'))) {
        await expect.poll(() => run.pending(), { timeout: 200_000, interval: 500 }).toHaveLength(1);
        expect(effects()).toEqual(made);
        const report = JSON.stringify(await run.inspect());
        expect(report).toContain(results.join());
        expect(report).not.toContain('OutcomeUnknown');
        expect((await run.ledger()).map(({ status }) => status)).toEqual(newRunsTools ? ['done', 'done'] : ['failed']);
      }
    });
  });
});

it('a run goes on whose model called a tool before it was added', async () => {
  const taskQueue = randomUUID();
  const old = await serve(APP, settings(taskQueue));
  const { id, effects } = await start(old, 'biller');
  const asked = await request(old.client.get(id));
  await old.close();
  const run = (await serveForTest(editedApp(), settings(taskQueue))).client.get(id);
  await run.answer(asked, 'Yes.');
  expect([await ending(run), effects()]).toEqual(['Yes.', []]);
});

it('a reply that calls a new tool waits for a worker that offers it', async () => {
  const taskQueue = randomUUID();
  // This one makes the model call, which no worker runs yet.
  const first = await serve(editedApp(), settings(taskQueue, { enableNonLocalActivities: false }));
  const { id, effects } = await start(first, 'biller');
  await expect.poll(async () => (await first.client.get(id).handle.describe()).raw.pendingActivities).toHaveLength(1);
  await first.close();

  const run = (await serveForTest(APP, settings(taskQueue))).client.get(id);
  for await (const event of run.events())
    if (
      event.type === 'custom' &&
      event.name === 'polder.blocked' &&
      (event.data as { reason: string }).reason.includes('"refund"')
    )
      break;
  await serveForTest(editedApp(), settings(taskQueue));
  await expect.poll(effects).toEqual(['refund', 'credit']);
});

// With one run and no caches, the two workers take its tasks and its queries strictly in turn.
it.for([
  ['a short prompt', 1],
  ['a prompt of several pages', 700_000],
] as const)('sends %s that two versions word differently', { timeout: 240_000 }, async ([, characters]) => {
  const taskQueue = randomUUID();
  let requests = 0;
  const counting = scriptedModel(() => `Reply ${++requests}`);
  const version = (letter: string) => {
    const folder = tempFolder({
      'agents.ts': `
        import { agent, singleRunStrategy } from 'polder';
        import { z } from 'zod';
        const systemPrompt = '${letter}'.repeat(${characters});
        export const chat = agent({ name: 'chat', input: z.string(), model: 'demo/x', systemPrompt, strategy: singleRunStrategy() });`,
      'polder.config.ts': 'export default { promptCacheBytes: 1 };',
    });
    return serveForTest(folder, { ...settings(taskQueue, { maxCachedWorkflows: 0 }), model: counting });
  };
  const { client } = await version('a');
  await version('b');
  for (let count = 1; count <= 5; count++)
    expect(await (await client.start('chat', 'Hello.')).result()).toBe(`Reply ${count}`);
});
