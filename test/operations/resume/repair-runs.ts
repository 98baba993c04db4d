// Runs of test/apps/repair on the suite's server, each with its own world outside.
import { randomUUID } from 'node:crypto';
import { AgentError } from 'polder';
import type { ResumeOptions } from 'polder/client';
import { scriptedModel, type TestApp } from 'polder/testing';
import { afterAll, beforeAll } from 'vitest';
import { replayRun } from '../../../src/operations/replay/replay.js';
import { withReplayer, type Replayer } from '../../../src/operations/replay/replayer.js';
import { carryOutResume, planResumeWith } from '../../../src/operations/resume/resume.js';
import { serverStore } from '../../../src/record/segment.js';
import { loadRun } from '../../../src/record/stored-run.js';
import { Outside, throwing } from '../../apps/ledger/outside.js';
import { serve } from '../../support/apps.js';
import { gate } from '../../support/people.js';

export const APP = 'test/apps/repair';
export const down = (code: `app.${string}` = 'app.Down') =>
  throwing(new AgentError(code, 'It is down.', { retryable: false }));

/** It is down for a first request, and repeats a tool's result. */
const model = scriptedModel(({ prompt }) => {
  const last = prompt.at(-1);
  if (last?.role === 'tool') return `Saw ${JSON.stringify(last.results[0]?.result)}`;
  throw new AgentError('ModelFailed', 'The model is down.', { retryable: false });
});

const outsides = new Map<string, Outside>();
const finished = gate();
export let app: TestApp;
/** One for all tests: it takes longer to start than they take. */
let replayer: Replayer;
let replaying: Promise<void>;

beforeAll(async () => {
  app = await serve(APP, { model, worker: { dependencies: { outsides } as never } });
  await new Promise<void>((ready, reject) => {
    replaying = withReplayer(APP, (started) => ((replayer = started), ready(), finished.opened)).catch(reject);
  });
});
afterAll(async () => {
  finished.open();
  await Promise.all([replaying, app.close()]);
});

export class RepairRun extends Outside {
  readonly id = `repair-${randomUUID()}`;
  readonly run = app.client.get(this.id);
  answer?: unknown;

  constructor(settings: Partial<Pick<RepairRun, 'before' | 'after' | 'answer' | 'id'>> = {}) {
    super();
    Object.assign(this, settings, settings.id && { run: app.client.get(settings.id) });
    outsides.set(this.id, this);
  }

  async start(agent: string, options: object = {}) {
    const { client, taskQueue } = app;
    await client.client.workflow.start(agent, { workflowId: this.id, taskQueue, args: [this.id, options] });
    return this;
  }

  /** Starts it, and waits until it has ended. */
  async ended(agent: string, options?: object) {
    await (await this.start(agent, options)).ending();
    return this;
  }

  /** The output, or the failure's code. */
  ending() {
    return this.run.result().catch((error: AgentError) => error.code);
  }

  plan(options: ResumeOptions) {
    return planResumeWith(app.client.client, this.id, options, replayer);
  }

  refusal(options: ResumeOptions) {
    return this.plan(options).then(
      () => 'accepted',
      ({ code, message }: AgentError) => `${code}: ${message}`,
    );
  }

  /** Resumes with the app's code, and waits for the end. */
  async repaired(options: ResumeOptions) {
    await carryOutResume(app.client.client, await this.plan(options));
    return this.ending();
  }

  async replayVerdict() {
    return (await replayRun(replayer, await loadRun(serverStore(app.client.client), { workflowId: this.id }))).verdict;
  }
}
