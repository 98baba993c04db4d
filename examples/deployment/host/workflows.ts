// Workflows that were there before the agents.
import { executeChild, proxyActivities } from '@temporalio/workflow';
import { review } from '../agents.js';
import type * as activities from './activities.js';

const { ship } = proxyActivities<typeof activities>({ startToCloseTimeout: '1 minute' });

// #region child
export async function fulfil(orderId: string): Promise<string> {
  const { total } = await executeChild(review, { args: [{ orderId }] });
  return total < 500 ? ship(orderId) : 'held';
}
// #endregion
