// Paired differences with their 95% intervals. A pair is a case, so its trials are averaged first.
import jStat from 'jstat';
import type { Difference, Verdict } from './report.js';

export type Pair = readonly [before: number, after: number];

const UPPER_QUANTILE = 0.975;

function means(pairs: readonly Pair[]): Difference {
  const before = jStat.mean(pairs.map(([value]) => value));
  const after = jStat.mean(pairs.map(([, value]) => value));
  return { cases: pairs.length, before, after, difference: after - before };
}

function differences(pairs: readonly Pair[]): number[] {
  return pairs.map(([before, after]) => after - before);
}

/**
 * For scores from 0 to 1: Bonett and Price's interval, which adds one case that got worse and one that got better. Without
 * those, five cases with no difference would prove that there is none.
 */
export function scoreDifference(pairs: readonly Pair[]): Difference {
  const padded = [...differences(pairs), -1, 1];
  const centre = jStat.mean(padded);
  const reach = (jStat.normal.inv(UPPER_QUANTILE, 0, 1) * jStat.stdev(padded)) / Math.sqrt(padded.length);
  return { ...means(pairs), interval: [Math.max(-1, centre - reach), Math.min(1, centre + reach)] };
}

/** For amounts, such as tokens: Student's paired interval. */
export function amountDifference(pairs: readonly Pair[]): Difference {
  const found = means(pairs);
  if (pairs.length < 2) return found;
  const error = jStat.stdev(differences(pairs), true) / Math.sqrt(pairs.length);
  const reach = jStat.studentt.inv(UPPER_QUANTILE, pairs.length - 1) * error;
  return { ...found, interval: [found.difference - reach, found.difference + reach] };
}

/** `margin`: by how much a mean score may fall, and still be no worse. A fall that is sure but within it passes. */
export function verdictOn({ interval }: Difference, margin: number): Verdict {
  if (!interval) return 'tooFewCases';
  const [low, high] = interval;
  if (low >= -margin) return 'noWorse';
  return high < 0 ? 'worse' : 'tooFewCases';
}
