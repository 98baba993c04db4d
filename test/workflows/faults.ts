// Runs of test/apps/faults, beside a payment that is in flight all the while.
import { randomUUID } from 'node:crypto';
import { cpSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import type { AgentError } from 'polder';
import type { Run } from 'polder/client';
import type { TestApp } from 'polder/testing';
import { expect } from 'vitest';
import { scratch, until } from '../support/cases.js';
import { readLedger } from '../support/ledger.js';

export const APP = 'test/apps/faults';

export function editedApp() {
  const folder = scratch('faults');
  cpSync(APP, folder, { recursive: true });
  writeFileSync(join(folder, 'version.ts'), 'export const edited: boolean = true;\n');
  return folder;
}

/** The run's input is its ledger. */
export async function start({ client, taskQueue }: TestApp, agent: string, options: object = {}) {
  const id = randomUUID();
  const file = scratch(id);
  await client.client.workflow.start(agent, { workflowId: id, taskQueue, args: [file, options] });
  return { id, run: client.get(id), effects: () => readLedger<string>(file), file };
}

export const ending = (run: Run<unknown>) =>
  run.result().catch(({ code, node }: AgentError) => (node ? `${code} at ${node}` : code));

export const request = (run: Run<unknown>) => until(async () => (await run.pending())[0]?.id);

/** Does the work while another run is inside a payment, which must then come through once. */
export async function besidePayment<T>(app: TestApp, work: () => Promise<T>) {
  const { run, effects, file } = await start(app, 'bystander');
  await until(() => effects().length > 0);
  const value = await work();
  writeFileSync(`${file}.go`, '');
  expect([await ending(run), effects()]).toEqual(['paid', ['pay']]);
  return value;
}
