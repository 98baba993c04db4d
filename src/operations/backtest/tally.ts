// Sums the outcomes of cases into a report.
import { addUsage, NO_USAGE, type UsageTotal } from '../../core/usage.js';
import type { CaseOutcome } from './case-runner.js';
import type { BacktestCase, BacktestReport, BacktestScore, CaseStatus, Difference, Verdict } from './report.js';
import { amountDifference, scoreDifference, verdictOn, type Pair } from './statistics.js';

export type Outcome = CaseOutcome | BacktestReport['unreadable'][number];

function scoresOf(cases: readonly BacktestCase[], margin: number): Record<string, BacktestScore> {
  const names = new Set(cases.flatMap(({ scores }) => Object.keys(scores)));
  return Object.fromEntries(
    [...names].map((name) => {
      const pairs = cases.flatMap(({ scores: { [name]: score } }): Pair[] =>
        score ? [[score.before ?? 1, score.after]] : [],
      );
      const difference = scoreDifference(pairs);
      return [name, { ...difference, verdict: verdictOn(difference, margin) }];
    }),
  );
}

function amountOf(
  outcomes: readonly Outcome[],
  amount: (usage: UsageTotal) => number | undefined,
): Difference | undefined {
  const pairs = outcomes.flatMap((outcome): Pair[] => {
    if (!('row' in outcome) || !outcome.row.before || outcome.usages.length === 0) return [];
    const { row, usages } = outcome;
    const [before, ...after] = [row.before?.usage ?? NO_USAGE, ...usages].map((usage) =>
      usage.modelCalls === 0 ? 0 : amount(usage),
    );
    if (before === undefined || after.includes(undefined)) return [];
    return [[before, after.reduce<number>((sum, one = 0) => sum + one, 0) / after.length]];
  });
  return pairs.some((pair) => pair.some((value) => value > 0)) ? amountDifference(pairs) : undefined;
}

/** What was not run or not read may hide anything, so nothing is proved no worse then. */
function gateOn(scores: readonly BacktestScore[], isWhole: boolean): Verdict {
  if (scores.some(({ verdict }) => verdict === 'worse')) return 'worse';
  return isWhole && scores.length > 0 && scores.every(({ verdict }) => verdict === 'noWorse')
    ? 'noWorse'
    : 'tooFewCases';
}

/** `notBegun`: the sources that an interruption left unread. */
export function tally(
  outcomes: readonly Outcome[],
  {
    margin,
    spent,
    dryRun,
    notBegun,
  }: Pick<BacktestReport, 'spent'> & { margin: number; dryRun: boolean; notBegun: number },
): BacktestReport {
  const cases = outcomes.flatMap((outcome) => ('row' in outcome ? [outcome.row] : []));
  const unreadable = outcomes.flatMap((outcome) => ('source' in outcome ? [outcome] : []));
  const withheld = outcomes.flatMap((outcome) => ('withheld' in outcome ? [outcome] : []));
  const count = (wanted: CaseStatus): number => cases.filter(({ status }) => status === wanted).length;
  const notRun = withheld.length + notBegun;
  const scores = scoresOf(cases, margin);
  const wasInterrupted = notBegun > 0 || withheld.some((one) => one.withheld === 'interrupted');
  const estimate = withheld.reduce<UsageTotal>((sum, one) => addUsage(sum, one.estimate), NO_USAGE);
  return {
    cases,
    modelCalls: spent.modelCalls,
    scores,
    gate: { verdict: gateOn(Object.values(scores), notRun + unreadable.length === 0), margin },
    counts: {
      ...{ same: count('same'), changed: count('changed'), offRecord: count('offRecord'), failed: count('failed') },
      ...{ unreadable: unreadable.length, notRun },
    },
    usage: {
      tokens: amountOf(outcomes, ({ inputTokens, outputTokens }) => inputTokens + outputTokens),
      cost: amountOf(outcomes, ({ cost }) => cost),
    },
    spent,
    unreadable,
    ...(wasInterrupted ? { stopped: 'interrupted' } : notRun > 0 && !dryRun && { stopped: 'spendCap' }),
    ...(dryRun && { estimate: { ...estimate, cases: withheld.length } }),
  };
}
