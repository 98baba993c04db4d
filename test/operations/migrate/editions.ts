// The editions of test/apps/migration, and runs of it with what the outside saw of each.
import { randomUUID } from 'node:crypto';
import { cpSync, mkdtempSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import type { AgentClient } from 'polder/client';
import type { TestApp, TestAppOptions } from 'polder/testing';
import { afterAll, vi } from 'vitest';
import { serve } from '../../support/apps.js';
import { onSuiteServer, polder, startPolder } from '../../support/cli.js';
import { projectRoot } from '../../support/folders.js';
import { readLedger, writeLedger } from '../../support/ledger.js';
import { startStandIn } from '../../support/stand-in.js';

export const until = <T>(holds: () => T | Promise<T>) => vi.waitUntil(holds, { timeout: 90_000, interval: 100 });

const folder = mkdtempSync(join(tmpdir(), 'polder-migration-'));

const CODEC = `const flip = async (payloads) => payloads.map((one) => ({ ...one, data: one.data?.map((byte) => byte ^ 255) }));
  export default { dataConverter: { payloadCodecs: [{ encode: flip, decode: flip }] } };`;

function edition(name: string, config?: string) {
  const app = join(folder, config ? `${name}-configured` : name);
  cpSync(join(projectRoot, 'test/apps/migration'), app, { recursive: true });
  writeFileSync(join(app, 'edition.ts'), `export const edition: string = '${name}';\n`);
  if (config) writeFileSync(join(app, 'polder.config.ts'), config);
  return app;
}

export const editions = {
  first: edition('first'),
  second: join(projectRoot, 'test/apps/migration'),
  third: edition('third'),
  careless: edition('careless'),
  firstWithCodec: edition('first', CODEC),
  secondWithCodec: edition('second', CODEC),
};
export type Edition = keyof typeof editions;

/** A prompt is an order and a word, which goes into that order's ledger. */
export const standIn = await startStandIn({
  reply({ prompt }) {
    const last = prompt.at(-1);
    const [order = '', word] = last?.role === 'user' ? last.text.split('\n') : [];
    if (word) writeLedger(order, word);
    return word === 'refund' ? { toolCalls: [{ name: 'refund', args: { order, amount: 7 } }] } : 'Done.';
  },
});
for (const [name, value] of Object.entries(standIn.env)) vi.stubEnv(name, value);

afterAll(async () => {
  await standIn.close();
  rmSync(folder, { recursive: true, force: true });
});

/** One task queue, with one edition's worker at a time. */
export class Deployment {
  readonly taskQueue = randomUUID();
  private app: TestApp | undefined;

  get client(): AgentClient {
    return this.app!.client;
  }

  async deploy(name: Edition, worker: TestAppOptions['worker'] = {}) {
    await this.close();
    this.app = await serve(editions[name], { worker: { ...worker, taskQueue: this.taskQueue } });
  }

  async close() {
    await this.app?.close();
  }

  polder(name: Edition, ...args: string[]) {
    return polder([...args, '--app', editions[name]], { env: onSuiteServer(this.taskQueue) });
  }

  startPolder(name: Edition, ...args: string[]) {
    return startPolder([...args, '--app', editions[name]], { env: onSuiteServer(this.taskQueue) });
  }
}

export class Order {
  readonly id: string;
  readonly file: string;

  constructor(
    private readonly on: Deployment,
    readonly agent: string,
    private readonly options: object = {},
  ) {
    this.id = `${agent}-${randomUUID().slice(0, 8)}`;
    this.file = join(folder, this.id);
  }

  get run() {
    return this.on.client.get(this.id);
  }

  /** What the tools and the model did, sorted. */
  get done() {
    return readLedger<string>(this.file).sort();
  }

  async start() {
    const { client, taskQueue } = this.on.client;
    await client.workflow.start(this.agent, { workflowId: this.id, taskQueue, args: [this.file, this.options] });
    return this;
  }

  /** The ids of its open requests, once there are so many. */
  async asked(count = 1) {
    const open = async () => {
      const requests = await this.run.pending();
      return requests.length === count && requests;
    };
    return until(open);
  }

  /** A file beside its ledger steers its tools. */
  steer(how: 'slow' | 'down') {
    writeFileSync(`${this.file}.${how}`, '');
    return () => rmSync(`${this.file}.${how}`);
  }
}
