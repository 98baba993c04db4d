import { randomUUID } from 'node:crypto';
import { join } from 'node:path';
import type { WorkflowHandle } from '@temporalio/client';
import { Worker } from '@temporalio/worker';
import { scriptedModel, type TestApp } from 'polder/testing';
import { bundleAgents } from 'polder/worker';
import { afterAll, expect } from 'vitest';
import type { HistoryEvent } from '../../src/record/histories.js';
import { serve } from './apps.js';
import { projectRoot } from './folders.js';
import { historiesOf as historiesOfWorkflow } from './histories.js';

export const LIMITS_APP = 'test/apps/limits';

/** For the input "3x1000": three turns with a result of 1,000 bytes each, and then the bytes that it was sent. */
export const turnsModel = () =>
  scriptedModel(({ prompt }) => {
    const [turns = 0, bytes = 0] = prompt.flatMap((message) =>
      message.role === 'user' ? message.text.split('x').map(Number) : [],
    );
    const results = prompt.flatMap((message) => (message.role === 'tool' ? message.results : []));
    if (results.length < turns) return { toolCalls: [{ name: 'work', args: { bytes } }] };
    return `${results.reduce((sum, { result }) => sum + (result.ok ? String(result.value).length : 0), 0)}`;
  });

export function startContinuing(app: TestApp, agent: { name: string }, input: unknown) {
  return app.client.client.workflow.start(agent.name, {
    workflowId: randomUUID(),
    taskQueue: app.taskQueue,
    args: [input, { alwaysContinueAsNew: true }],
  });
}

export const historiesOf = (app: TestApp, { workflowId }: WorkflowHandle) =>
  historiesOfWorkflow(app.client.client, workflowId);

export const activityTypes = (events: HistoryEvent[]) =>
  events.flatMap((event) => event.activityTaskScheduledEventAttributes?.activityType?.name ?? []);

/** Workflow tasks that the server or the deadlock detector refused. One that newer events overtook is none. */
export const refusedTasks = (events: HistoryEvent[]) =>
  events
    .flatMap(({ workflowTaskFailedEventAttributes: failed }) => failed?.failure?.message ?? [])
    .filter((message) => message !== 'UnhandledCommand');

export async function servedForThisFile(options: { debugMode?: boolean } = {}) {
  const worker = { ...options, workflowBundle: await bundleAgents({ app: join(projectRoot, LIMITS_APP) }) };
  const app = await serve(LIMITS_APP, { model: turnsModel(), worker });
  afterAll(() => app.close());

  /** A run's output and histories. No task of it may have been refused. */
  async function finish(agent: { name: string }, input: unknown) {
    const run = await app.client.start(agent.name, input);
    const output = await run.result();
    const histories = await historiesOf(app, run.handle);
    expect(histories.flatMap(refusedTasks)).toEqual([]);
    return { output, histories, events: histories.flat(), run };
  }

  async function expectToReplay(histories: HistoryEvent[][]) {
    const errors = [];
    const given = histories.map((events, index) => ({ workflowId: `replay-${index}`, history: { events } }));
    for await (const { error } of Worker.runReplayHistories(worker, given)) errors.push(error);
    expect(errors).toEqual(histories.map(() => undefined));
  }
  return { app, finish, expectToReplay };
}
