// A deploy rewords the questions of open runs that release 1 began, and of those that today's code began.
import { randomUUID } from 'node:crypto';
import { cpSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import type { Run } from 'polder/client';
import type { TestApp } from 'polder/testing';
import { afterAll, beforeAll, describe, expect, inject, it } from 'vitest';
import { callsIn } from '../../src/operations/inspect/report.js';
import { replayRun } from '../../src/operations/replay/replay.js';
import { withReplayer } from '../../src/operations/replay/replayer.js';
import { serverStore } from '../../src/record/segment.js';
import { loadRun } from '../../src/record/stored-run.js';
import { serve } from '../support/apps.js';
import { scratch, until } from '../support/cases.js';
import { onSuiteServer, polder } from '../support/cli.js';
import { collect, ofType } from '../support/people.js';
import { COMMIT } from './1/release.js';
import { buildRelease, projectRoot } from './build-release.js';
import { connect, startWorker } from './installation.js';

/** The first run installs the release's dependencies. */
const SET_UP_TIMEOUT_MS = 15 * 60_000;
const AGENTS = {
  own: 'reworded',
  twin: 'reworded',
  typed: 'reworded',
  answered: 'reworded',
  below: 'parent',
  otherData: 'otherData',
  otherSchema: 'otherSchema',
};

const first = join(projectRoot, 'test/apps/reworded');
const [second, third] = [2, 3].map((version) => {
  const folder = scratch(`version-${version}`);
  cpSync(first, folder, { recursive: true });
  writeFileSync(join(folder, 'version.ts'), `export const version: number = ${version};\n`);
  return folder;
}) as [string, string];

const taskQueue = `reworded-${randomUUID()}`;
const askedAs = new Map<string, string>();
let app: TestApp;

const question = (run: Run<unknown>, words = '') =>
  until(async () => (await run.pending()).find((open) => open.kind === 'question' && open.question.includes(words)));

beforeAll(async () => {
  for (const [began, folder] of Object.entries({ 'release 1': await buildRelease(COMMIT), today: projectRoot })) {
    const deployment = { polder: folder, app: first, address: inject('temporalAddress'), taskQueue };
    const [worker, client] = await Promise.all([startWorker(deployment), connect(deployment)]);
    for (const [name, agent] of Object.entries(AGENTS)) {
      const run = await client.start(agent, '', { id: `${taskQueue} ${began} ${name}` });
      askedAs.set(run.id, (await question(run)).id);
      if (name === 'answered') await run.answer(askedAs.get(run.id)!, 1).then(() => question(run, 'Sure'));
    }
    await Promise.all([worker.stop(), client.client.connection.close()]);
  }
  app = await serve(second, { worker: { taskQueue } });
}, SET_UP_TIMEOUT_MS);
afterAll(() => app.close());

function runOf(began: string, name: keyof typeof AGENTS) {
  const run = app.client.get(`${taskQueue} ${began} ${name}`);
  return { run, id: askedAs.get(run.id)! };
}

describe.each(['release 1', 'today'])('a question that was asked by %s, and is reworded', (began) => {
  it.each(['own', 'below'] as const)('keeps its id, and shows its answer: %s', async (name) => {
    const { run, id } = runOf(began, name);
    expect(await run.pending()).toMatchObject([{ id, question: 'How many, in wording 2?' }]);
    await expect(run.answer(id, 'many')).rejects.toMatchObject({ code: 'InvalidAnswer' });
    await run.answer(id, 7, { by: 'ann' });
    await expect(run.answer(id, 8)).rejects.toMatchObject({ code: 'AlreadyAnswered' });
    await run.answer((await question(run, 'Sure')).id, 'Yes.');
    expect(await run.result()).toBe(7);

    const events = await collect(run.events());
    expect([ofType(events, 'request')[0]?.request.id, ofType(events, 'answered')[0]?.requestId]).toEqual([id, id]);
    expect(callsIn(await run.inspect())[0]).toMatchObject({ status: 'ok', output: { value: 7, by: 'ann' } });
  });

  it('is answered by that id on the command line', async () => {
    const { run, id } = runOf(began, 'typed');
    expect(await polder(['answer', run.id, id, '7', '--app', second], { env: onSuiteServer(taskQueue) })).toMatchObject(
      { code: 0 },
    );
    await question(run, 'Sure');
  });

  it('takes no answer by that id if it now takes other answers', async () => {
    const { run, id } = runOf(began, 'otherSchema');
    await expect(run.answer(id, 7)).rejects.toMatchObject({ code: 'UnknownRequest' });
  });

  it('takes none if it shows other data, and does under its new id', async () => {
    const { run, id } = runOf(began, 'otherData');
    await expect(run.answer(id, 7)).rejects.toMatchObject({ code: 'UnknownRequest' });
    await run.answer((await question(run)).id, 9);
    await question(run, 'Sure');
    expect(callsIn(await run.inspect())[0]).toMatchObject({ output: { value: 9 } });
  });
});

it("gives no answer to another run's question", async () => {
  const { id } = runOf('today', 'own');
  await expect(runOf('today', 'twin').run.answer(id, 7)).rejects.toMatchObject({ code: 'UnknownRequest' });
});

it('holds an answer to the words that the run had when it came', async () => {
  const verdicts = (folder: string, name: keyof typeof AGENTS, ...more: (keyof typeof AGENTS)[]) =>
    withReplayer(folder, async (replayer) => {
      const found = [];
      for (const one of [name, ...more]) {
        for (const began of ['release 1', 'today']) {
          const stored = await loadRun(serverStore(app.client.client), { workflowId: runOf(began, one).run.id });
          found.push((await replayRun(replayer, stored)).verdict);
        }
      }
      return found;
    });
  expect(await verdicts(second, 'own', 'answered')).toEqual(['same', 'same', 'diverged', 'diverged']);
  expect(await verdicts(third, 'own', 'twin')).toEqual(['diverged', 'diverged', 'same', 'same']);
});
