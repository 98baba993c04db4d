import { describe, expect, it } from 'vitest';
import { problemsOf, problemsOfBooking } from '../../bench/chaos/verdict.js';

describe("the chaos program's verdict", () => {
  const output = 'reserve flight, reserve hotel, look_up price, pay bill, notify customer';
  const entry = (call: string, idempotencyKey = call) => {
    const [tool = '', item = ''] = call.split(' ');
    return { tool, item, order: 1, idempotencyKey };
  };
  const ledger = output.split(', ').map((call) => entry(call));
  const ending = { order: 1, approved: true, output };

  it.each([
    [{}, [entry('reserve hotel')], []],
    [{}, [entry('pay bill')], ['Order 1: it paid 2 times.']],
    [{}, [entry('reserve hotel', 'other')], ['Order 1: the idempotency key of "reserve hotel" changed.']],
    [{ approved: false }, [], ['Order 1: "pay bill" ran 1 times, and its result was "pay bill".']],
    [{ output: undefined, failure: 'it is stuck' }, [], ['Order 1: it did not complete: it is stuck.']],
  ])('on %j with the further calls %j', (change, more, problems) => {
    expect(problemsOf([{ ...ending, ...change }], [...ledger, ...more])).toEqual(problems);
  });
});

describe("the chaos program's verdict on a booking", () => {
  const line = (tool: string, idempotencyKey: string, item = 'room') => ({ tool, order: 1, item, idempotencyKey });
  const entry = (id: string, status: 'done' | 'undone') => ({ id, status, tool: '', args: {}, node: '' });
  const paid = [line('hold', 'h'), line('charge', 'c')];
  const done = [entry('h', 'done'), entry('c', 'done')];

  it.each([
    [true, [...paid, line('hold', 'h')], done, []],
    [
      true,
      [...paid, line('charge', 'c')],
      done,
      ['"charge" took effect a second time', 'it completed, and charge and charge and hold stands'],
    ],
    [
      false,
      [...paid, line('undo', 'u', 'c')],
      [entry('h', 'done'), entry('c', 'undone')],
      ['it was undone, and hold stands'],
    ],
    [true, paid, [entry('h', 'done')], ['its ledger has the entry c as undefined']],
  ])('case %#', (completed, outside, ledger, problems) => {
    expect(problemsOfBooking(completed, outside, ledger)).toEqual(problems);
  });
});
