import { describe, it } from 'vitest';
import { callsIn } from '../../../src/operations/inspect/report.js';
import { loseConnection } from '../../apps/ledger/outside.js';
import { until } from '../../support/cases.js';
import { down, RepairRun } from './repair-runs.js';

const set = { rate: 2 };
const byHand = { reference: 'by hand' };

describe.concurrent('a value that is set', () => {
  it.for([
    ['in one history', 'booker', {}],
    ['in a sub-agent that continues as new', 'manager', { alwaysContinueAsNew: true }],
  ] as const)('is stored %s, and a later resume keeps it', async ([, agent, options], { expect }) => {
    const one = await new RepairRun().ended(agent, options);
    expect(await one.ending()).toBe('MissingStorageValue');
    one.before.look = down();
    expect(await one.repaired({ set, by: 'ann' })).toBe('app.Down');
    one.before = {};
    const edit = { kind: 'set', key: 'rate', value: 2, by: 'ann', visit: expect.stringMatching(/booker#1\/book#1$/) };
    // It needs no app, and goes back over the edit.
    expect(await one.run.resume()).toMatchObject({ repairs: [edit] });
    expect([await one.ending(), one.effects]).toEqual(['booked 2 at 1', ['pay 10']]);
    expect((await one.run.inspect()).resumes.at(-1)).toMatchObject({ repairs: [edit] });
    expect(await one.replayVerdict()).toBe('same');
  });

  it.for([
    ['the item of a map that failed, and no other', 'mapper', [0, 2, 0]],
    ['the node whose edges were stuck', 'router', 'routed'],
    ['a visit that the journal does not list', 'counter', 500],
  ] as const)('reaches %s', async ([, agent, output], { expect }) => {
    expect(await (await new RepairRun().ended(agent)).repaired({ set })).toEqual(output);
  });

  it('reaches the branch in which a cancelled run stood', async ({ expect }) => {
    const one = await new RepairRun().start('sleeper');
    await until(async () => (await one.run.pending()).length);
    await one.run.cancel();
    expect(await one.ending()).toBe('Cancelled');
    // Nearly as much as a resume may carry.
    expect(await one.repaired({ set, by: 'x'.repeat(99_000) })).toEqual(['saw undefined', 'woke at 2']);
  });

  it('goes to the node that is gone back to, and ends at a later --from before it', async ({ expect }) => {
    const one = await new RepairRun().ended('mapper');
    expect(await one.repaired({ set, from: 'items' })).toEqual([2, 2, 2]);
    expect(await one.repaired({ from: 'item' })).toEqual([2, 2, 2]);
    expect(await one.repaired({ from: 'list' })).toBe('MissingStorageValue');
  });

  it('never makes a payment a second one', async ({ expect }) => {
    const one = await new RepairRun().ended('converter');
    expect(await one.repaired({ set: { rate: 2, due: '2031-05-01T00:00:00Z' } })).toBe('OutcomeUnknown');
    expect([await one.repaired({ set: { rate: 1 } }), one.effects]).toEqual([2031, ['pay 10']]);
  });

  it('is checked before anything changes', async ({ expect }) => {
    const one = await new RepairRun().ended('booker');
    expect(await one.refusal({ set: { rate: -1 } })).toMatch(/^InvalidStorageValue: .*"rate"/);
    expect(await one.refusal({ set: { rat: 1 } })).toMatch(/^InvalidInput: .*Did you mean "rate"/);
    expect(await one.refusal({ set: 'rate' as never })).toMatch(/^InvalidInput/);
    expect(await one.refusal({ set, by: 'x'.repeat(200_000) })).toMatch(/^PayloadTooLarge/);
    await expect(one.run.resume({ set })).rejects.toThrow(/in the app's code/);
    expect(await one.run.inspect()).toMatchObject({ status: 'failed', resumes: [] });
  });
});

describe.concurrent('a result that is supplied', () => {
  it('stands in for a read that is down, also in a sub-agent and at a later resume', async ({ expect }) => {
    const one = await new RepairRun().ended('manager');
    one.before.look = down();
    expect(await one.repaired({ set })).toBe('app.Down');
    expect(await one.refusal({ results: { look: { price: 'dear' } } })).toMatch(/^InvalidAnswer: .*price/);
    const { plan } = await one.plan({ results: { look: { price: 7 } } });
    const { call } = plan.repairs!.find((repair) => repair.kind === 'result')!;
    expect(call).toMatch(/^booker-\w+\/\/booker#1\/looking#1:1$/);
    expect(await one.repaired({ results: { [call]: { price: 7 } }, by: 'ann' })).toBe('booked 2 at 7');
    expect(callsIn(await one.run.inspect()).at(-1)).toMatchObject({ output: { price: 7 }, supplied: { by: 'ann' } });
  });

  it('replaces what a read gave, holds through a plain resume, and must name one call', async ({ expect }) => {
    const one = await new RepairRun().ended('twice');
    expect(await one.refusal({ results: { look: { price: 7 } } })).toMatch(/several calls.*1 \(look.*2 \(look/);
    expect(await one.refusal({ results: { loook: {} } })).toMatch(/Did you mean "look"/);
    expect(await one.refusal({ results: { 2: { price: 7 }, 'again/looking': { price: 8 } } })).toMatch(/two results/);
    expect(await one.repaired({ results: { 2: { price: 7 } } })).toBe('MissingStorageValue');
    await one.repaired({ results: { 1: { price: 6 } } });
    expect(callsIn(await one.run.inspect()).map(({ output }) => output)).toEqual([{ price: 6 }, { price: 7 }]);
  });

  it("is a model's structured value, text or calls", async ({ expect }) => {
    const [grader, talker, caller] = await Promise.all(
      ['grader', 'clerk', 'clerk'].map((name) => new RepairRun().ended(name)),
    );
    expect(await grader!.refusal({ results: { grade: { grade: 9 } } })).toMatch(/^InvalidAnswer: .*grade/);
    expect(await grader!.repaired({ results: { grade: { grade: 4 } } })).toEqual({ grade: 4 });
    expect(await talker!.refusal({ results: { 1: 42 } })).toMatch(/^InvalidAnswer: .*must be text/);
    expect(await talker!.repaired({ results: { 1: 'Done.' } })).toBe('Done.');
    const calling = (name: string, amount: unknown) => ({
      1: { toolCalls: [{ name, args: { run: caller!.id, amount } }] },
    });
    expect(await caller!.refusal({ results: calling('pay', 3) })).toMatch(/not on offer/);
    expect(await caller!.refusal({ results: calling('look', 'three') })).toMatch(/^InvalidAnswer: .*amount/);
    expect(await caller!.repaired({ results: calling('look', 3) })).toContain('"price":3');
  });

  it.for([
    ['had failed', { before: { pay: down() } }, []],
    ['is in doubt', { after: { pay: loseConnection } }, ['pay 10']],
    ['gave what was unusable', { answer: 'nonsense' }, ['pay 10']],
  ] as const)('settles a write that %s, which does not run', async ([, world, effects], { expect }) => {
    const one = await new RepairRun(world).ended('payer');
    Object.assign(one, { before: { look: down() }, after: {}, answer: undefined });
    expect(await one.repaired({ results: { pay: byHand }, by: 'ann' })).toBe('app.Down');
    one.before = {};
    expect([await one.repaired({ from: 'paying' }), one.effects]).toEqual(['by hand at 1', effects]);
    expect(await one.run.ledger()).toMatchObject([{ status: 'done', result: byHand, settledBy: 'ann' }]);
  });

  it('does not replace that of a write that is done', async ({ expect }) => {
    const one = await new RepairRun().ended('booker');
    expect(await one.refusal({ results: { pay: byHand } })).toMatch(/^InvalidInput: .*it is done/);
  });

  it('for a write holds back that write in other words', async ({ expect }) => {
    const one = await new RepairRun({ before: { pay: down() } }).ended('converter');
    expect(await one.refusal({ results: { pay: byHand }, repeat: ['pay'] })).toMatch(/names it too/);
    one.before = {};
    expect([await one.repaired({ results: { pay: byHand }, set }), one.effects]).toEqual(['OutcomeUnknown', []]);
    expect(await one.refusal({ results: { pay: byHand } })).toMatch(/withheld/);
  });
});
