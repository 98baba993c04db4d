// Runs of test/apps/ledger on the suite's server, each with its own world outside and its own model.
import { randomUUID } from 'node:crypto';
import type { WorkflowOptions } from '@temporalio/client';
import { AgentError } from 'polder';
import { scriptedModel, type TestApp } from 'polder/testing';
import type { Hooks } from 'polder/worker';
import { afterAll, beforeAll } from 'vitest';
import { Outside, throwing } from '../../apps/ledger/outside.js';
import { replyThatCalls } from '../../apps/ledger/replies.js';
import { serve } from '../../support/apps.js';
import { until } from '../../support/cases.js';

export const APP = 'test/apps/ledger';
export const closed = throwing(new AgentError('app.Closed', 'We are closed.'));

const outsides = new Map<string, LedgerRun>();
let app: TestApp;

beforeAll(async () => {
  const model = scriptedModel((request) => {
    const id = request.prompt.find((message) => message.role === 'user')!.text;
    return replyThatCalls(outsides.get(id)!.replies, request);
  });
  const hooks: Hooks = { onToolEnd: ({ id, tool, reused }) => outsides.get(id)?.hooked.push([tool, reused]) };
  app = await serve(APP, { model, worker: { dependencies: { outsides } as never, hooks } });
});
afterAll(() => app.close());

export class LedgerRun extends Outside {
  readonly id = `ledger-${randomUUID()}`;
  readonly app = app;
  readonly run = app.client.get(this.id);
  readonly service = app.client.client.workflowService;
  /** What `onToolEnd` was told: the tool, and whether its result was reused. */
  readonly hooked: [string, boolean][] = [];
  /** The calls that the model makes, reply by reply. */
  replies: string[][] = [];

  constructor(settings: Partial<Pick<LedgerRun, 'before' | 'after' | 'replies'>> = {}) {
    super();
    Object.assign(this, settings);
    outsides.set(this.id, this);
  }

  async start(agent: string, options: Partial<WorkflowOptions> = {}) {
    const { client, taskQueue } = app;
    await client.client.workflow.start(agent, { workflowId: this.id, taskQueue, args: [this.id], ...options });
    return this;
  }

  /** The output, or the failure's code. */
  ending() {
    return this.run.result().catch((error: AgentError) => error.code);
  }

  /** Mends the world outside, resumes, and waits for the end. */
  async resumed(options?: Parameters<typeof this.run.resume>[0]) {
    this.before = {};
    this.after = {};
    await this.run.resume(options);
    return this.ending();
  }

  request() {
    return until(async () => (await this.run.pending())[0]);
  }

  async statuses() {
    return (await this.run.ledger()).map(({ tool, status }) => `${tool} ${status}`);
  }
}
