import { expect, it } from 'vitest';
import { loop } from '../apps/core/agents.js';
import { deployment, turnOf } from './deployment.js';

it('leaves at most 1.2 MB of history after 100 turns of 4 KB on two workers', async () => {
  const call = { name: 'fetch_page', args: { bytes: 4096 } };
  const { client, addWorker } = await deployment((request) =>
    turnOf(request) < 100 ? { text: 'r'.repeat(200), toolCalls: [call] } : 'done',
  );
  // Eager activities would keep the whole run on one worker, whose cache never misses.
  const shared = { maxEagerActivityReservationsPerWorkflowTask: 0 };
  const workers = await Promise.all([addWorker(shared), addWorker(shared)]);

  const run = await client.start(loop, 'go');
  const { runId } = await run.handle.describe();
  expect(await run.result()).toBe('done');

  const ended = await run.handle.describe();
  expect(ended.runId).toBe(runId);
  expect(ended.historySize).toBeLessThanOrEqual(1_200_000);
  expect(workers.map(({ requests }) => requests.length > 0)).toEqual([true, true]);
  const requests = workers.flatMap((worker) => worker.requests).sort((a, b) => turnOf(a) - turnOf(b));
  expect(requests.map(turnOf)).toEqual([...Array(101).keys()]);
  for (const { prompt } of requests) expect(prompt).toEqual(requests.at(-1)!.prompt.slice(0, prompt.length));
});
