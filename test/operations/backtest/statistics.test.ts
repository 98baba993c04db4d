import { describe, expect, test } from 'vitest';
import {
  amountDifference,
  scoreDifference,
  verdictOn,
  type Pair,
} from '../../../src/operations/backtest/statistics.js';

const times = (count: number, pair: Pair) => Array.from({ length: count }, () => pair);
const table = (both: number, lost: number, gained: number, neither: number) => [
  ...times(both, [1, 1]),
  ...times(lost, [1, 0]),
  ...times(gained, [0, 1]),
  ...times(neither, [0, 0]),
];
const rounded = (interval: number[] | undefined, digits: number) => interval?.map((end) => Number(end.toFixed(digits)));

describe('published examples', () => {
  // The data of Cavo et al. (2012), as `Wald_CI_BonettPrice_paired_2x2` of the R package contingencytables prints it.
  test("Bonett and Price's interval for the response of 161 patients", () => {
    const { difference, interval } = scoreDifference(table(59, 16, 6, 80));
    expect(difference).toBeCloseTo(-0.0621, 4);
    expect(rounded(interval, 4)).toEqual([-0.1195, -0.0032]);
  });

  // R's `sleep`, from Student (1908), as `t.test(paired = TRUE)` prints it.
  test("Student's interval for two soporifics in 10 patients", () => {
    const first = [0.7, -1.6, -0.2, -1.2, -0.1, 3.4, 3.7, 0.8, 0, 2];
    const second = [1.9, 0.8, 1.1, 0.1, -0.1, 4.4, 5.5, 1.6, 4.6, 3.4];
    const { difference, interval } = amountDifference(second.map((hours, index) => [hours, first[index]!]));
    expect(difference).toBeCloseTo(-1.58);
    expect(rounded(interval, 6)).toEqual([-2.459886, -0.700114]);
  });
});

describe('in 2,000 seeded back-tests, the interval holds the true difference', () => {
  function coverage(cases: number, truth: number, draw: (random: () => number) => Pair, method = scoreDifference) {
    // Park and Miller's generator.
    let state = 20_260_101;
    const random = () => (state = (state * 48_271) % 2_147_483_647) / 2_147_483_647;
    const intervals = Array.from(
      { length: 2_000 },
      () => method(Array.from({ length: cases }, () => draw(random))).interval!,
    );
    const share = intervals.filter(([low, high]) => low <= truth && truth <= high).length / intervals.length;
    return share;
  }

  test.each([
    [10, 0.1, 0.1],
    [30, 0.02, 0],
    [30, 0.3, 0.1],
    [200, 0.035, 0],
    [200, 0.1, 0.05],
  ])('of %i cases that fall with chance %f and rise with %f', (cases, falls, rises) => {
    const share = coverage(cases, rises - falls, (random) => {
      const drawn = random();
      return drawn < falls ? [1, 0] : drawn < falls + rises ? [0, 1] : [1, 1];
    });
    expect(share).toBeGreaterThan(0.94);
  });

  test('of 50 cases of 5 trials, each case with a chance of its own', () => {
    const share = coverage(50, -0.05, (random) => {
      const chance = 0.5 + random() / 2;
      const passes = Array.from({ length: 5 }, () => Number(random() < chance - 0.05));
      return [Number(random() < chance), passes.reduce((sum, one) => sum + one) / 5];
    });
    expect(share).toBeGreaterThan(0.94);
    expect(share).toBeLessThan(0.98);
  });

  test('of the tokens of 100 cases, which are skewed', () => {
    const tokens = (random: () => number, mean: number) => -mean * Math.log(random());
    const share = coverage(100, 200, (random) => [tokens(random, 1_000), tokens(random, 1_200)], amountDifference);
    expect(share).toBeGreaterThan(0.935);
    expect(share).toBeLessThan(0.965);
  });
});

test.each([
  ['noWorse', table(54, 0, 0, 0)],
  ['tooFewCases', table(53, 0, 0, 0)],
  ['tooFewCases', table(18, 2, 0, 0)],
  ['worse', table(180, 20, 0, 0)],
  ['noWorse', table(393, 7, 0, 0)],
  ['noWorse', table(10, 0, 10, 0)],
])('with a margin of 0.05, the verdict is %s (%#)', (verdict, pairs) => {
  expect(verdictOn(scoreDifference(pairs), 0.05)).toBe(verdict);
});

test('one case has no interval for an amount', () => {
  expect(amountDifference([[1, 3]])).toEqual({ cases: 1, before: 1, after: 3, difference: 2 });
});
