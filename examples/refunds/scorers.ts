// For "polder backtest --scorers scorers.ts". See docs/backtests.md.
// #region scorers
import { scoreCalls, scoreEquality, type Scorer } from 'polder/testing';

export const rightAnswer = scoreEquality();

export const neverOverpays: Scorer<string, string> = ({ writes }) =>
  writes.every(({ args }) => (args as { amount: number }).amount <= 900);

export const refundsIfAsked = scoreCalls<string>(({ input }) => (/A-\d/.test(input) ? ['refund'] : []));

// For calls that no record answers.
export const tools = { refund: ({ amount }: { amount: number }) => ({ refunded: amount, reference: 'test' }) };
export const answer = () => ({ action: 'approve' });
// #endregion
