import type { Client, ScheduleHandle } from '@temporalio/client';

export async function reviewNightly(client: Client, taskQueue: string): Promise<ScheduleHandle> {
  // #region schedule
  const schedule = await client.schedule.create({
    scheduleId: 'nightly-review',
    spec: { cronExpressions: ['0 2 * * *'] },
    action: { type: 'startWorkflow', workflowType: 'review', args: [{ orderId: 'A-1' }], taskQueue },
  });
  // #endregion
  return schedule;
}
