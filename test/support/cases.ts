import { randomUUID } from 'node:crypto';
import { cpSync, mkdtempSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import type { Run, RunReport } from 'polder/client';
import { scriptedModel, type TestApp, type TestAppOptions } from 'polder/testing';
import { afterAll, expect, vi } from 'vitest';
import { callsIn } from '../../src/operations/inspect/report.js';
import { serve } from './apps.js';
import { projectRoot } from './folders.js';
import { readLedger, writeLedger } from './ledger.js';

/** `expect.poll` does not work in hooks, nor reliably in concurrent tests. */
export const until = <T>(holds: () => T | Promise<T>) => vi.waitUntil(holds, { timeout: 60_000, interval: 100 });

const folder = mkdtempSync(join(tmpdir(), 'polder-history-'));
afterAll(() => rmSync(folder, { recursive: true, force: true }));

export const scratch = (name: string) => join(folder, name);

export const oldApp = join(projectRoot, 'test/apps/history');
export const newApp = scratch('app');
cpSync(oldApp, newApp, { recursive: true });
writeFileSync(join(newApp, 'version.ts'), 'export const edited: boolean = true;\n');

export const model = scriptedModel(({ prompt, tools }) => {
  const last = prompt.at(-1);
  if (tools.length > 0)
    return prompt.length < 6
      ? { toolCalls: [{ name: 'page', args: { characters: 400, fill: `${prompt.length}` } }] }
      : 'Read.';
  const [ledger = '', name] = last?.role === 'user' ? last.text.split('\n') : [];
  writeLedger(ledger, name);
  return `Thought of ${name}.`;
});

export const deploy = (app: string, taskQueue: string, worker: TestAppOptions['worker'] = {}) =>
  serve(app, { model, worker: { ...worker, taskQueue } });

/** A run of the test app, with its ledger and the files that steer its tools. */
export class Case {
  readonly id = `case-${randomUUID()}`;
  readonly ledger = scratch(`${this.id}.ledger`);

  constructor(private readonly current: () => TestApp) {}

  get run(): Run<unknown> {
    return this.current().client.get(this.id);
  }

  async start(agent: string, options: object = {}, input: string = this.ledger) {
    const { client, taskQueue } = this.current();
    await client.client.workflow.start(agent, { workflowId: this.id, taskQueue, args: [input, options] });
    return this;
  }

  down(label: string) {
    writeFileSync(`${this.ledger}.${label}.down`, '');
    return this;
  }

  up(label: string) {
    rmSync(`${this.ledger}.${label}.down`);
  }

  go() {
    writeFileSync(`${this.ledger}.go`, '');
  }

  entries() {
    return readLedger<string>(this.ledger);
  }

  failure() {
    return this.run.result().then(
      () => expect.unreachable('The run completed.'),
      (error) => error,
    );
  }

  async calls(report?: RunReport) {
    return callsIn(report ?? (await this.run.inspect()));
  }

  /** Until the history holds the result of the node's call. */
  async recorded(node: string) {
    const isRecorded = async () =>
      (await this.calls()).some((call) => call.node.endsWith(node) && call.status === 'ok');
    await until(isRecorded);
  }

  async request() {
    return until(async () => (await this.run.pending())[0]?.id);
  }

  /** The gate fails once the sibling's work is in the history. */
  async failAfterSibling() {
    await this.recorded('done');
    this.down('gate').go();
    expect(await this.failure()).toMatchObject({
      code: 'ToolFailed',
      message: expect.stringContaining('gate is down'),
    });
  }
}
