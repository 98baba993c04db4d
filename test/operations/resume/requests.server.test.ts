import { scriptedModel, type TestApp } from 'polder/testing';
import { afterAll, beforeAll, expect, it } from 'vitest';
import { proposes } from '../../apps/people/agents.js';
import { serve } from '../../support/apps.js';
import { readLedger } from '../../support/ledger.js';
import { APP, collect, newLedger, ofType, PATIENCE, startRestless, waitingFor } from '../../support/people.js';

/** Proposes 101 to a run, and 9999 when the same run asks again. */
const model = scriptedModel(({ prompt }): string =>
  model.requests.filter((earlier) => JSON.stringify(earlier.prompt) === JSON.stringify(prompt)).length === 1
    ? '101'
    : '9999',
);
let app: TestApp;
beforeAll(async () => void (app = await serve(APP, { model })));
afterAll(() => app.close());

async function paid101(kind = 'steady') {
  const ledger = newLedger();
  const run = await (kind === 'steady'
    ? app.client.start(proposes, ledger)
    : startRestless(app.client, 'proposes', ledger));
  const [approval] = await waitingFor(run, 1, 'approval');
  await expect(run.approve(approval!.id, { args: { ledger, amount: -1 } })).rejects.toMatchObject({
    code: 'InvalidAnswer',
  });
  await run.approve(approval!.id);
  const [question] = await waitingFor(run, 1, 'question');
  return { run, ledger, approval: approval!, question: question! };
}

it.each(['steady', 'restless'])('asks again when a resumed run comes to other arguments: %s', async (kind) => {
  const { run, ledger, approval, question } = await paid101(kind);
  await run.abort(question.id);
  const { cursor } = (await collect(run.events())).at(-1)!;
  await run.resume({ from: 'amount' });

  const [again] = await waitingFor(run, 1, 'approval');
  expect(again).toMatchObject({ call: { args: { amount: 9999 } } });
  await expect(run.approve(approval.id)).rejects.toMatchObject({ code: 'UnknownRequest' });
  await run.deny(again!.id);

  const after = await collect(run.events({ after: cursor }));
  expect([after[0], after.at(-1)]).toMatchObject([{ type: 'resumed' }, { type: 'end', error: { code: 'ToolDenied' } }]);
  expect(ofType(await collect(run.events()), 'request').map(({ request }) => request.id)).toEqual([again!.id]);
  expect(readLedger(ledger)).toEqual(['refund 101']);
});

it("keeps an approval to its call when Temporal's own reset re-applies it, and a live watcher follows", async () => {
  const { run, ledger } = await paid101();
  const seen: string[] = [];
  const watched = collect(run.events(), (event) => (seen.push(event.type), false));
  await expect.poll(() => seen.filter((type) => type === 'request'), PATIENCE).toHaveLength(2);
  const { runId } = await run.handle.describe();
  await app.client.client.workflowService.resetWorkflowExecution({
    namespace: 'default',
    workflowExecution: { workflowId: run.id, runId },
    workflowTaskFinishEventId: 4 as never,
    requestId: runId,
  });

  // The recorded reply is reused, so the same call comes, with its approval and its result.
  await expect.poll(() => seen.filter((type) => type === 'request'), PATIENCE).toHaveLength(4);
  await run.answer((await waitingFor(run, 1, 'question'))[0]!.id, 'yes');
  expect((await watched).at(-1)).toMatchObject({ type: 'end', output: 'paid 101' });
  expect([seen.includes('resumed'), readLedger(ledger)]).toEqual([true, ['refund 101']]);
});

it('never applies a re-applied approval to a call with other arguments', async () => {
  const { run, ledger } = await paid101();
  const { runId } = await run.handle.describe();
  // As `resume` from a node, the model is asked again. Unlike it, this reset re-applies the old answers.
  await app.client.client.workflowService.resetWorkflowExecution({
    namespace: 'default',
    workflowExecution: { workflowId: run.id, runId },
    workflowTaskFinishEventId: 4 as never,
    requestId: runId,
    reason: JSON.stringify({ polder: 'resume', format: 1, from: 'proposes/amount' }),
  });

  expect(await waitingFor(run, 1, 'approval')).toMatchObject([{ call: { args: { amount: 9999 } } }]);
  await run.cancel();
  await expect(run.result()).rejects.toMatchObject({ code: 'Cancelled' });
  expect(readLedger(ledger)).toEqual(['refund 101']);
});
