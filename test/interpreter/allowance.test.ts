import { expect, it } from 'vitest';
import { Allowance } from '../../src/interpreter/allowance.js';
import type { Effects } from '../../src/interpreter/effects.js';

it('asks about a limit again when the branch that first asked is cancelled', async () => {
  const extension = (_limit: string, node: string) =>
    node === 'cancelled' ? Promise.reject(new Error('cancelled')) : Promise.resolve({ iterations: 5 });
  const allowance = new Allowance({ extension } as Effects, { maxIterations: 1, budget: {} }, {});

  const outcomes = await Promise.allSettled(['cancelled', 'other'].map((node) => allowance.extendIterations(2, node)));

  expect(outcomes.map(({ status }) => status)).toEqual(['rejected', 'fulfilled']);
  expect(allowance.maxIterations).toBe(6);
});
