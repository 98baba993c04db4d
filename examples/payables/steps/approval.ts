// A small invoice with no doubts needs nobody. Any other goes to an approver, and then to a controller.
import { createStorageKey, node, subgraph, unwrap, type Duration, type Context, type Result } from 'polder';
import { z } from 'zod';
import { money } from '../money.js';
import { Policy, type Payable } from '../schemas.js';
import { findPolicy } from '../tools/lookups.js';
import type { Checked } from './checks.js';
import { accept, refuse } from './verdict.js';

const policy = createStorageKey('policy', Policy);

const Decision = z.object({ decision: z.enum(['pay', 'refuse']), note: z.string().optional() });

function payableOf({ invoice, order }: Checked): Payable {
  return {
    invoiceNumber: invoice.number,
    orderNumber: order.number,
    supplierId: order.supplierId,
    cents: invoice.totalCents,
  };
}

function reasonsToAsk({ invoice, doubts }: Checked, ctx: Context): string[] {
  const limit = ctx.storage.getValue(policy).approveAboveCents;
  return invoice.totalCents > limit ? [`It is over ${money(limit, invoice.currency)}.`, ...doubts] : doubts;
}

/** Gives nothing if the time runs out. */
async function ask(assignee: string, timeout: Duration, checked: Checked, ctx: Context) {
  const { invoice, order } = checked;
  const answer = await ctx.askHuman({
    question: `Pay ${money(invoice.totalCents, invoice.currency)} to ${invoice.supplier}?`,
    // The inbox shows this, and an answer holds only for these values.
    data: {
      whyYouAreAsked: reasonsToAsk(checked, ctx).join(' '),
      invoice: invoice.number,
      order: order.number,
      lines: invoice.lines.map(({ description, cents }) => `${description}: ${money(cents, invoice.currency)}`),
      total: money(invoice.totalCents, invoice.currency),
      account: invoice.iban,
    },
    answer: Decision,
    assignee,
    timeout,
  });
  if (!answer.ok && answer.error.code === 'TimedOut') return undefined;
  if (answer.ok && answer.value.decision === 'pay') return accept(payableOf(checked));
  const reason = answer.ok ? answer.value.note : answer.error.message;
  return refuse(`Refused by ${ctx.answeredBy(answer) ?? assignee}. ${reason ?? ''}`.trim());
}

const readPolicy = node(
  'readPolicy',
  async (checked: Checked, ctx) => {
    ctx.storage.set(policy, unwrap(await ctx.callTool(findPolicy, {})));
    return checked;
  },
  { writes: [policy] },
);

const askApprover = node(
  'askApprover',
  async (checked: Checked, ctx) => {
    const timeout = ctx.storage.getValue(policy).escalateAfterSeconds * 1000;
    return { checked, verdict: await ask('approver', timeout, checked, ctx) };
  },
  { reads: [policy] },
);

const askController = node(
  'askController',
  async (checked: Checked, ctx) => (await ask('controller', '14 days', checked, ctx)) ?? refuse('Nobody answered.'),
  { reads: [policy] },
);

export const approval = subgraph<Checked, Result<Payable>>('approval', {}, ({ nodeStart, nodeFinish, edge, chain }) => {
  chain(nodeStart, readPolicy);
  edge(readPolicy)
    .onCondition((checked, ctx) => reasonsToAsk(checked, ctx).length > 0)
    .label('needs approval')
    .forwardTo(askApprover);
  edge(readPolicy)
    .transformed((checked) => accept(payableOf(checked)))
    .forwardTo(nodeFinish);
  // #region escalation
  edge(askApprover)
    .onCondition(({ verdict }) => verdict !== undefined)
    .transformed(({ verdict }) => verdict!)
    .label('answered')
    .forwardTo(nodeFinish);
  edge(askApprover)
    .transformed(({ checked }) => checked)
    .label('no answer in time')
    .forwardTo(askController);
  // #endregion
  chain(askController, nodeFinish);
});
