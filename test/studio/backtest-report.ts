import type { BacktestCase, BacktestReport, BacktestRun } from '../../src/operations/backtest/report.js';

const usage = { modelCalls: 2, inputTokens: 2_400, outputTokens: 120 };

function runThatPays(amount: number, note: string, ...more: string[]): BacktestRun {
  const args = { orderId: 'A-2', amount, note };
  return {
    ending: 'completed',
    output: `We have refunded ${amount} EUR. ${note}`,
    path: ['ticket', 'ticket/lookUp', ...more, 'ticket/pay'],
    calls: [
      {
        kind: 'read',
        node: 'ticket/lookUp',
        name: 'find_order',
        args: { id: 'A-2' },
        result: note,
        source: 'recorded',
      },
      ...more.map((node) => ({ kind: 'model', node, name: 'demo/support', result: note, source: 'live' }) as const),
      {
        kind: 'write',
        node: 'ticket/pay',
        name: 'refund',
        args,
        result: 'ok',
        source: more.length ? 'simulated' : 'recorded',
      },
    ],
    writes: [{ tool: 'refund', args }],
    requests: [{ kind: 'question', node: 'ticket/pay', question: note, action: 'answer' }],
    replies: [note],
    usage,
  };
}

function caseOf(id: string, before: BacktestRun, after: BacktestRun): BacktestCase {
  const isChanged = before !== after;
  const status = isChanged ? 'changed' : 'same';
  const writes = isChanged
    ? [{ tool: 'refund', node: 'ticket/pay', before: before.writes[0], after: after.writes[0] }]
    : [];
  return {
    ...{ id, agent: 'tickets', status, before, after, input: { orderId: 'A-2' }, trials: [status], notes: [] },
    writes: { before: before.writes, after: after.writes },
    changes: { writes, output: isChanged, path: isChanged, requests: [] },
    simulated: isChanged,
    scores: { sameWrites: { before: 1, after: isChanged ? 0 : 1 } },
  };
}

/** Of two cases, the second pays half of what it did. `note` is in every field that holds free text. */
export function reportWith(note: string): BacktestReport {
  const before = runThatPays(900, note);
  return {
    cases: [
      caseOf('ticket-1', before, before),
      caseOf(`ticket-2 ${note}`, before, runThatPays(450, note, 'ticket/review')),
    ],
    modelCalls: 1,
    scores: {
      sameWrites: { cases: 2, before: 1, after: 0.5, difference: -0.5, interval: [-1, 0.1], verdict: 'tooFewCases' },
    },
    gate: { verdict: 'tooFewCases', margin: 0.05 },
    counts: { same: 1, changed: 1, offRecord: 0, failed: 0, unreadable: 1, notRun: 0 },
    usage: {},
    spent: { ...usage, kept: 0 },
    unreadable: [{ source: note, error: { code: 'InvalidHistory', message: note } }],
  };
}
