import { RunFailedError } from 'polder/client';
import { scriptedModel, type TestApp } from 'polder/testing';
import { afterAll, beforeAll, describe, expect, it } from 'vitest';
import { calls, crew, depth0, impatient, twins } from '../apps/people/agents.js';
import { replyTo } from '../apps/people/replies.js';
import { serve } from '../support/apps.js';
import { readLedger } from '../support/ledger.js';
import { APP, callsTo, codesOf, collect, newLedger, ofType, startRestless, waitingFor } from '../support/people.js';

const model = scriptedModel(replyTo);
let app: TestApp;
beforeAll(async () => void (app = await serve(APP, { model })));
afterAll(() => app.close());

async function oneRefund(amount = 100) {
  const ledger = newLedger();
  const run = await app.client.start(calls, callsTo(ledger, ['refund', { amount }]));
  const [request] = await waitingFor(run);
  return { run, ledger, id: request!.id };
}

describe('approvals', () => {
  it('shows the arguments that the tool would get, and takes them back as an edit', async () => {
    const ledger = newLedger();
    const args = { ledger, amount: 100, note: { $polder: 'bigint', value: 'x' } };
    const run = await app.client.start(calls, callsTo(ledger, ['refund', args]));
    const [pending] = await waitingFor(run);
    const [watched] = ofType(await collect(run.events(), ({ type }) => type === 'request'), 'request');
    for (const request of [pending, watched?.request, (await run.status()).requests[0]])
      expect(request).toMatchObject({ call: { args } });
    await run.approve(pending!.id, { args });
    expect([await run.result(), readLedger(ledger)]).toEqual(['paid 100', ['refund 100']]);
  });

  it("inspects a run whose input, from Temporal's own client, only looks like a stored value", async () => {
    const input = { $polder: 'bigint', value: 'x' };
    const run = await startRestless(app.client, 'calls', input);
    await expect(run.result()).rejects.toBeInstanceOf(RunFailedError);
    expect(await run.inspect()).toMatchObject({ status: 'failed', input });
  });

  it.each(['012', '021', '102', '120', '201', '210'])(
    'gives each of three gated calls its own answer, in order %s',
    async (order) => {
      const ledger = newLedger();
      const input = callsTo(ledger, ['refund', { amount: 100 }], ['refund', { amount: 200 }], ['close'], ['email']);
      const run = await app.client.start(calls, input);
      const requests = await waitingFor(run, 3);
      expect(readLedger(ledger)).toEqual([]);
      const answers = [
        () => run.approve(requests[0]!.id),
        () => run.approve(requests[1]!.id, { args: { ledger, amount: 150 } }),
        () => run.deny(requests[2]!.id, 'still in use', { by: 'ana' }),
      ];
      for (const index of order) await answers[Number(index)]!();

      expect(await run.result()).toBe(
        'paid 100 | paid 150 | The request to run "close" was denied by ana: still in use | sent',
      );
      expect(readLedger(ledger)).toEqual(['refund 100', 'refund 150', 'email']);
    },
  );

  it('accepts one of five answers at once, also when the run continues as new', async () => {
    const ledger = newLedger();
    const run = await startRestless(app.client, 'chat', callsTo(ledger, ['refund', { amount: 100 }]));
    const [request] = await waitingFor(run);
    const codes = await codesOf([...'abcde'].map((by) => app.client.get(run.id).approve(request!.id, { by })));

    expect(codes).toEqual([...Array(4).fill('AlreadyAnswered'), 'accepted']);
    const events = await collect(run.events(), ({ type }) => type === 'reply');
    const [{ by }] = ofType(events, 'answered') as [{ by: string }];
    await expect(run.deny(request!.id)).rejects.toThrow(`already approved by ${by}`);
    expect(readLedger(ledger)).toEqual(['refund 100']);
    await run.cancel();
  });

  it('records who answered and why, and shows the model the arguments that ran', async () => {
    const { run, ledger, id } = await oneRefund();
    await run.approve(id, { args: { ledger, amount: 42 }, by: 'ana', reason: 'half was used' });

    expect(ofType(await collect(run.events()), 'answered')).toMatchObject([
      { requestId: id, outcome: 'edited', by: 'ana', reason: 'half was used', node: 'singleRun/execute' },
    ]);
    expect(model.requests.at(-1)!.prompt.at(-2)).toMatchObject({ toolCalls: [{ args: { amount: 42 } }] });
  });

  it('refuses bad answers, and keeps the request open', async () => {
    const { run, ledger, id } = await oneRefund();
    const refusals = [
      [() => run.approve(id, { args: { ledger, amount: -1 } }), 'InvalidAnswer', /amount/],
      [() => run.answer(id, 'yes'), 'InvalidAnswer', /approve, deny, abort/],
      [() => run.approve('nonsense'), 'UnknownRequest', /Open requests/],
      [() => run.approve(`nobody-0123456789abcdef//${id}`), 'UnknownRequest', /sub-agent/],
      [() => run.deny(id, 'x'.repeat(5_000_000)), 'PayloadTooLarge', /200 KB/],
      [() => app.client.get('no-such-run').approve(id), 'UnknownRun', /no-such-run/],
    ] as const;
    for (const [send, code, message] of refusals)
      await expect(send()).rejects.toMatchObject({ code, message: expect.stringMatching(message) });

    expect(await run.pending()).toMatchObject([{ id, call: { name: 'refund', args: { amount: 100 } } }]);
    await run.approve(id);
    await run.result();
    await expect(run.approve(id)).rejects.toMatchObject({ code: 'RunClosed' });
    expect([await run.pending(), readLedger(ledger)]).toEqual([[], ['refund 100']]);
  });

  it('fails the run on abort', async () => {
    const { run, ledger, id } = await oneRefund();
    await run.abort(id, 'fraud', { by: 'ana' });
    await expect(run.result()).rejects.toMatchObject({
      code: 'Aborted',
      message: expect.stringContaining('by ana: fraud'),
    });
    expect(readLedger(ledger)).toEqual([]);
  });

  it('routes a deadline by an edge, and asks nobody about a call that needs no approval', async () => {
    const ledger = newLedger();
    const late = await app.client.start(impatient, { ledger, amount: 100 });
    expect(await late.result()).toBe('escalated');
    expect(ofType(await collect(late.events()), 'answered')).toMatchObject([{ outcome: 'timedOut' }]);

    const small = await app.client.start(impatient, { ledger, amount: 5 });
    expect(ofType(await collect(small.events()), 'request')).toEqual([]);
    expect(readLedger(ledger)).toEqual(['refund 5']);
  });
});

describe('questions', () => {
  it('carry a JSON Schema, and take only what fits it', async () => {
    const run = await app.client.start(depth0, newLedger());
    const [question] = await waitingFor(run);
    expect(question).toMatchObject({
      question: 'How much?',
      node: 'level0/work',
      schema: { type: 'number', maximum: 1000 },
    });
    await expect(run.answer(question!.id, '5')).rejects.toMatchObject({ code: 'InvalidAnswer' });
    await run.answer(question!.id, 5);
    expect(await run.result()).toBe('paid 5');
  });

  it('come from a model through the ready tools', async () => {
    const run = await app.client.start(
      calls,
      callsTo('', ['tell_user', { message: 'One moment.' }], ['ask_user', { question: 'Which order?' }]),
    );
    const [question] = await waitingFor(run);
    await run.answer(question!.id, 'A-7');
    expect(await run.result()).toBe('The user was told. | A-7');
    expect(ofType(await collect(run.events()), 'reply')).toMatchObject([{ text: 'One moment.' }]);
  });

  it('and approvals come from the members of a team', async () => {
    const input = callsTo(newLedger(), ['ask_user', { question: 'Which order?' }], ['refund', { amount: 100 }]);
    const run = await app.client.start(crew, input);
    for (const request of await waitingFor(run, 2))
      await (request.kind === 'question' ? run.answer(request.id, 'A-7') : run.approve(request.id));
    expect(await run.result()).toBe('A-7 | paid 100');
  });

  it('of sub-agents in branches are told apart, and answered through the parent', async () => {
    const run = await app.client.start(twins, newLedger());
    const requests = (await waitingFor(run, 2)).sort((a, b) => a.node.localeCompare(b.node));
    expect(requests.map(({ node }) => node)).toEqual([
      'both/delegates/depth1/level1/level0/work',
      'both/other/delegates/depth1/level1/level0/work',
    ]);
    const announced = ofType(await collect(run.events({ follow: false })), 'request').map(({ request }) => request);
    expect(announced).toEqual(expect.arrayContaining(requests));

    await run.answer(requests[1]!.id, 2);
    await expect(run.answer(requests[1]!.id, 3)).rejects.toMatchObject({ code: 'AlreadyAnswered' });
    await run.answer(requests[0]!.id, 1);
    expect(await run.result()).toEqual(['paid 1', 'paid 2']);

    const all = await collect(run.events());
    const bare = (events: typeof all) => events.map((event) => JSON.stringify({ ...event, cursor: '' })).sort();
    for (let index = 0; index < all.length; index += 3)
      expect(bare(await collect(run.events({ after: all[index]!.cursor })))).toEqual(bare(all.slice(index + 1)));
  });
});
