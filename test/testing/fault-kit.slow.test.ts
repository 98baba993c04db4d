import { join } from 'node:path';
import type { ToolContext } from 'polder';
import { runWithFaults, scriptedModel } from 'polder/testing';
import { describe, expect, inject, it } from 'vitest';
import { projectRoot } from '../support/folders.js';
import { wireOrder } from '../apps/ledger/agents.js';
import { Outside } from '../apps/ledger/outside.js';
import { asksTwice, careless, order } from '../apps/limits/agents.js';
import { LIMITS_APP } from '../support/limits.js';

const where = () => ({ app: join(projectRoot, LIMITS_APP), address: inject('temporalAddress') });

describe('runWithFaults', () => {
  it('finds nothing wrong with a sound agent, after a crash on both sides of each call', async () => {
    // #region faults
    const done = new Map<string, string>();
    const keyed = ({ what }: { what: string }, ctx: ToolContext) => void done.set(ctx.idempotencyKey, what);
    const toolCalls = ['reserve', 'charge', 'ship'].map((name) => ({ name, args: { what: name } }));
    const { problems, baseline, trials, cancels } = await runWithFaults(order, 'One seat, please.', {
      ...where(),
      model: () => scriptedModel([{ toolCalls }, 'Done.']),
      tools: { reserve: keyed, charge: keyed, ship: keyed },
      beforeEach: () => done.clear(),
      effects: () => [...done.values()],
      answer: () => ({ action: 'approve' }),
    });
    expect(problems).toEqual([]);
    // #endregion
    expect(baseline).toMatchObject({ outcome: { value: 'Done.' }, effects: ['reserve', 'charge', 'ship'] });
    const executions = (activity: string) =>
      trials
        .filter(({ fault }) => fault.kind === 'crash' && fault.activity === activity)
        .map((trial) => trial.executions.filter(({ tool }) => tool === activity).length);
    expect(trials).toHaveLength(1 + 2 * 6);
    expect(cancels.map(({ outcome }) => outcome.ok || outcome.error.code)).toEqual(Array(6).fill('Cancelled'));
    expect([executions('reserve'), executions('charge')]).toEqual([
      [1, 2],
      [0, 1],
    ]);
  });

  it('finds state outside storage, a tool that is not idempotent and a payment that is tried again', async () => {
    let seats = 0;
    const { problems } = await runWithFaults(careless, null, {
      ...where(),
      tools: { reserve: () => ++seats },
      beforeEach: () => void (seats = 0),
      effects: () => ({ seats }),
    });
    expect(problems).toEqual([
      'With continue-as-new at every node, the outcome was 0, not 1.',
      'With a crash after call 1 of reserve at careless/buy, the effects were {"seats":2}, not {"seats":1}.',
      'With a crash after call 1 of charge at careless/buy, calls of charge({"what":"fare"}) were 2, not 1.',
    ]);
  });

  it('finds what a saga cannot undo after a cancel', async () => {
    const outside = new Outside();
    const { problems, cancels } = await runWithFaults(wireOrder, 'run', {
      ...where(),
      app: join(projectRoot, 'test/apps/ledger'),
      worker: { dependencies: { outsides: new Map([['run', outside]]) } as never },
      answer: () => ({ action: 'answer', value: 'leave' }),
    });
    expect(cancels.at(-1)?.ledger.map(({ status }) => status)).toEqual(['undone', 'done', 'undone']);
    expect(problems).toContain(
      'With a cancel at call 1 of check at wireOrder/check0, a saga could not undo wire({"run":"run","amount":2}).',
    );
  });

  it('gives up on a run that waits for somebody', async () => {
    await expect(runWithFaults(asksTwice, null, { ...where(), timeout: 200 })).rejects.toThrow(
      /Give runWithFaults "answer"/,
    );
  });
});
