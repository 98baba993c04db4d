// Either a plan refuses, or the run ends as a fresh run of the new graph does with the same replies.
// For more: `EDIT_SEED=7 EDIT_CASES=200 npx vitest run --project slow random-edits`.
import { randomUUID } from 'node:crypto';
import { mkdtempSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import pLimit from 'p-limit';
import type { HumanRequest, Run, RunMigration } from 'polder/client';
import type { TestApp } from 'polder/testing';
import { afterAll, beforeAll, expect, it, vi } from 'vitest';
import { serve } from '../../support/apps.js';
import { readLedger, writeLedger } from '../../support/ledger.js';
import { startStandIn } from '../../support/stand-in.js';
import { drawCases, HARMLESS, shapesIn, writeApp, type Case } from './random-edits.js';

const cases = drawCases(Number(process.env.EDIT_SEED ?? 18), Number(process.env.EDIT_CASES ?? 28));
const folder = mkdtempSync(join(tmpdir(), 'polder-edits-'));
const [oldApp, newApp] = [join(folder, 'old'), join(folder, 'new')];
const taskQueue = randomUUID();
const standIn = await startStandIn({
  reply({ prompt }) {
    const last = prompt.at(-1);
    const [order = '', label] = last?.role === 'user' ? last.text.split('\n') : [];
    writeLedger(order, `model ${label}`);
    return `thought ${label}`;
  },
});
let app: TestApp;

const idOf = ({ name }: Case, age: 'old' | 'fresh') => `${taskQueue}-${name}-${age}`;
const doneBy = (id: string) => readLedger<string>(join(folder, id)).sort();
const start = (one: Case, age: 'old' | 'fresh') =>
  app.client.start(one.name, { order: join(folder, idOf(one, age)), lane: '', heard: [] }, { id: idOf(one, age) });
const decide = (run: Run<unknown>, request: HumanRequest) =>
  request.kind === 'approval'
    ? run.approve(request.id)
    : run.answer(request.id, `said ${request.question.split('\n')[0]}`);

/** Answers requests as they come, until it has answered so many or the run has ended. It never answers `spared`. */
async function drive(run: Run<unknown>, answers = Infinity, spared?: string) {
  const answered = new Set<string>();
  for await (const event of run.events()) {
    if (event.type !== 'request' || answered.has(event.request.id)) continue;
    if (answered.size === answers || event.request.node === spared) return;
    answered.add(event.request.id);
    await decide(run, event.request).catch((error: { code?: string }) => {
      // It is in the past of a run that has been migrated.
      if (!['AlreadyAnswered', 'UnknownRequest', 'RunClosed'].includes(error.code ?? '')) throw error;
    });
  }
}

/** No call and no timer is under way. */
async function standsStill(run: Run<unknown>) {
  const describe = async (workflowId: string): Promise<boolean> => {
    const { raw } = await app.client.client.workflow.getHandle(workflowId).describe();
    const children = await Promise.all(
      (raw.pendingChildren ?? []).map((child) => describe(child.workflowId!).catch(() => false)),
    );
    return !raw.pendingActivities?.length && !raw.pendingWorkflowTask && children.every(Boolean);
  };
  const lengths = [
    (await run.handle.describe()).historyLength,
    await describe(run.id),
    await run.pending(),
    await describe(run.id),
  ];
  return lengths.every(Boolean) && lengths[0] === (await run.handle.describe()).historyLength;
}

const before = new Map<Case, { done: string[]; runId: string }>();
const verdicts = new Map<string, RunMigration>();
const fewAtOnce = pLimit(7);

beforeAll(async () => {
  for (const [name, value] of Object.entries(standIn.env)) vi.stubEnv(name, value);
  writeApp(
    oldApp,
    cases.map((one) => one.before),
  );
  writeApp(
    newApp,
    cases.map((one) => one.after),
  );
  app = await serve(oldApp, { worker: { taskQueue } });
  async function begin(one: Case) {
    const run = await start(one, 'old');
    await drive(run, one.answers, `${one.name}/${one.before.parts.at(-1)!.name}`);
    await vi.waitUntil(() => standsStill(run), { timeout: 90_000, interval: 200 });
    before.set(one, { done: doneBy(run.id), runId: (await run.handle.describe()).runId });
  }
  await Promise.all(cases.map((one) => fewAtOnce(begin, one)));
  await app.close();
  app = await serve(newApp, { worker: { taskQueue } });
  const { runs } = await app.client.migrate({ ids: cases.map((one) => idOf(one, 'old')), app: newApp });
  for (const run of runs) verdicts.set(run.id, run);
}, 900_000);

afterAll(async () => {
  await app.close();
  await standIn.close();
  vi.unstubAllEnvs();
  rmSync(folder, { recursive: true, force: true });
});

it.concurrent.for(cases)('$name, edited by $edit after $answers answers', async (one, { expect }) => {
  const run = app.client.get(idOf(one, 'old'));
  const { status, reason } = verdicts.get(run.id)!;
  const { done, runId } = before.get(one)!;
  const salted = (salt: string) =>
    shapesIn(one.before).flatMap((shape) => ('salt' in shape && shape.salt === salt ? [shape.label] : []));
  const random = salted('random');
  const story = `${reason}\n${JSON.stringify(one)}`;
  if (status === 'refused') {
    // A new sleep moves the clock, and what a new node hears is part of a later sub-agent's input.
    const hasCause = random.length > 0 || (one.edit === 'addSleep' && salted('clock').length > 0);
    const givesOtherInput = one.edit.startsWith('add') && reason.includes('would give it another input');
    if ((HARMLESS as readonly string[]).includes(one.edit)) expect(hasCause || givesOtherInput, story).toBe(true);
    expect((await run.handle.describe()).runId, story).toBe(runId);
    expect(doneBy(run.id).filter((call) => call.startsWith('once'))).toEqual(
      done.filter((call) => call.startsWith('once')),
    );
    return;
  }
  const hasDrawn = done.some((call) => random.some((label) => call.split('.')[0] === `once ${label}`));
  const isInSubAgent = shapesIn(one.before).some(({ kind }) => kind === 'agent');
  if (status === 'migrated' && !isInSubAgent) expect(hasDrawn, story).toBe(false);

  // An open approval whose arguments a deploy has changed has a new id, which no event tells.
  if (status === 'unchanged' && one.edit === 'relabel')
    for (const request of await run.pending()) await decide(run, request);
  const fresh = await start(one, 'fresh');
  await Promise.all([drive(run), drive(fresh)]);
  const heard = async (of: Run<unknown>) => ((await of.result()) as { heard: string[] }).heard;
  const [calls, wanted] = [doneBy(run.id), doneBy(fresh.id)];
  // A read that now comes after the run's position is made again.
  const unrepeatable = calls.filter((call) => !call.startsWith('read'));
  expect(new Set(unrepeatable).size, story).toBe(unrepeatable.length);
  // A run that Temporal can replay keeps its recorded results, whatever the arguments are now.
  if (status === 'unchanged' && ['relabel', 'swap'].includes(one.edit)) return;
  expect(await heard(run), story).toEqual(await heard(fresh));
  expect(
    [...new Set(calls)].filter((call) => call.startsWith('once') || !done.includes(call) || wanted.includes(call)),
    story,
  ).toEqual(wanted);
});

it('draws runs that are migrated, and runs that are refused', () => {
  const count = (status: string) => [...verdicts.values()].filter((run) => run.status === status).length;
  expect(count('migrated')).toBeGreaterThan(cases.length / 5);
  expect(count('refused')).toBeGreaterThan(0);
});
