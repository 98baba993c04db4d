import { tool } from 'polder';
import { z } from 'zod';
import { Caller } from './caller.js';

// #region tool
export const transfer = tool({
  name: 'transfer',
  description: 'Orders the bank to pay an invoice.',
  input: z.object({ invoice: z.string(), amount: z.number() }),
  effect: 'once',
  needsApproval: ({ amount }, { caller }) => amount > Caller.parse(caller).limit,
  assignee: 'treasury',
  execute: ({ invoice }, { runId, labels }) => ({ reference: `${labels.customer}/${invoice}/${runId}` }),
});
// #endregion
