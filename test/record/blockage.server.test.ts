// Runs that cannot go on, as `list`, `run`, `watch` and `inspect` show them.
import { randomUUID } from 'node:crypto';
import { setTimeout as delay } from 'node:timers/promises';
import { AgentClient, type Run, type RunEvent } from 'polder/client';
import type { TestApp, TestAppOptions } from 'polder/testing';
import { afterAll, beforeAll, expect, it } from 'vitest';
import { serve } from '../support/apps.js';
import { Case, deploy, model, newApp, oldApp, until } from '../support/cases.js';
import { onSuiteServer, polder, startPolder } from '../support/cli.js';
import { collect, ofType } from '../support/people.js';

const taskQueue = randomUUID();
const env = onSuiteServer(taskQueue);
let app: TestApp;
const [renamed, below, thinking, bystander] = [1, 2, 3, 4].map(() => new Case(() => app)) as [Case, Case, Case, Case];

const isBlocked = (event: RunEvent) => event.type === 'custom' && event.name === 'polder.blocked';

/** What each reader says, once all of them say something. */
async function reasons(run: Run<unknown>, client = app.client) {
  const [event] = ofType((await collect(run.events(), isBlocked)).filter(isBlocked), 'custom');
  const listed = await until(async () => (await client.list()).find(({ id }) => id === run.id)?.blocked);
  return { watched: (event?.data as { reason: string }).reason, listed, inspected: (await run.inspect()).blocked };
}

const all = (pattern: RegExp) => {
  const reason = expect.stringMatching(pattern);
  return { watched: reason, listed: reason, inspected: reason };
};

beforeAll(async () => {
  let stalled = false;
  const stalling: TestAppOptions['model'] = {
    async complete(request, attempt) {
      if (attempt.node !== 'rethought/last') return model.complete(request, attempt);
      stalled = true;
      return delay<never>(600_000, undefined, { signal: attempt.signal });
    },
  };
  app = await serve(oldApp, { model: stalling, worker: { taskQueue } });
  await Promise.all([renamed.start('renamed'), below.start('renamedBelow'), thinking.start('rethought')]);
  await Promise.all([renamed.request(), below.request(), until(() => stalled)]);
  await app.close();
  app = await deploy(newApp, taskQueue);
}, 240_000);
afterAll(() => app.close());

it('says why a run no longer fits the code, and stops no other run', async () => {
  await renamed.run.handle.signal('wake');
  expect(await reasons(renamed.run)).toEqual(all(/Nondeterminism.*ask#1.*confirm#1/));

  await (await bystander.start('paying')).run.result();
  expect(bystander.entries()).toEqual(['think', 'pay', 'after']);
  expect((await collect(bystander.run.events())).filter(isBlocked)).toEqual([]);

  const watching = startPolder(['watch', renamed.id, '--app', newApp], { env });
  const { stdout } = await polder(['list', '--app', newApp], { env });
  expect(stdout).toMatch(new RegExp(`${renamed.id} +renamed +blocked .*Nondeterminism`));
  await expect.poll(watching.stderr).toMatch(/blocked: .*ask#1.*confirm#1.*The run stays open.*"polder migrate"/);

  const impatient = new AgentClient({ client: app.client.client, taskQueue, workerTimeout: '1 second' });
  await expect(impatient.get(renamed.id).send('Hello?')).rejects.toThrow(/keeps failing.*"polder migrate"/);
});

it('says so of a run whose sub-agent is blocked', async () => {
  const [child] = (await below.run.handle.describe()).raw.pendingChildren ?? [];
  await app.client.get(child!.workflowId!).handle.signal('wake');
  const inChild = expect.stringMatching(new RegExp(`^In the sub-agent ${below.id}.*ask#1.*confirm#1`));
  expect(await reasons(below.run)).toEqual({ ...all(/ask#1.*confirm#1/), listed: inChild, inspected: inChild });
});

it('says so of a model call whose prompt the code cannot give, and goes on with code that can', async () => {
  expect(await reasons(thinking.run)).toEqual(all(/Nondeterminism.*pay#1.*look#1/));
  expect((await thinking.run.handle.describe()).raw.pendingActivities).toEqual([]);

  await app.close();
  app = await deploy(oldApp, taskQueue);
  await thinking.run.result();
  expect(thinking.entries()).toEqual(['think', 'pay', 'last']);
  expect(model.requests.findLast(({ node }) => node === 'rethought/last')?.prompt).toHaveLength(3);
  const names = ofType(await collect(thinking.run.events()), 'custom').map(({ name }) => name);
  expect(names.filter((name) => name.endsWith('blocked'))).toEqual(['polder.blocked', 'polder.unblocked']);
});

it('says so of a run whose workflow task keeps timing out', async () => {
  const { client } = app.client;
  const unserved = new AgentClient({ client, taskQueue: randomUUID() });
  const options = { workflowId: randomUUID(), taskQueue: unserved.taskQueue, workflowTaskTimeout: '1s' } as const;
  await client.workflow.start('paying', options);
  // A worker that takes each task, and dies of it.
  const take = () =>
    client.workflowService.pollWorkflowTaskQueue({ namespace: 'default', taskQueue: { name: unserved.taskQueue } });
  for (let attempt = 1; attempt <= 3; attempt++) await client.withDeadline(Date.now() + 60_000, take);
  expect(await reasons(unserved.get(options.workflowId), unserved)).toEqual(all(/timed out/));
});
