import { Context } from '@temporalio/activity';
import { ApplicationFailure } from '@temporalio/common';
import { AgentError, failureOf } from '../core/failure.js';
import type { PublishInput, TakeInput, TakeOutput } from '../format/mailbox.js';
import { publishEvent, takeEvent } from '../host/mailboxes.js';
import { currentClient, currentRun } from './current-activity.js';

/** If the mailbox is between two segments, this fails, and Temporal tries again. */
export async function takeActivity({ address, take }: TakeInput): Promise<TakeOutput> {
  const { runId } = currentRun();
  if (!take) return { runId, timedOut: true };
  const taken = await takeEvent(currentClient(), Context.current().info.taskQueue, address, take);
  const isLastWord = !take.waits && !take.givesBack && !taken.event && !taken.forgotten;
  return { ...taken, runId, ...(isLastWord && { timedOut: true }) };
}

export async function publishActivity({ address, event }: PublishInput): Promise<void> {
  try {
    await publishEvent(currentClient(), Context.current().info.taskQueue, address, event);
  } catch (error) {
    if (!(error instanceof AgentError)) throw error;
    throw ApplicationFailure.retryable(error.message, error.code, failureOf(error));
  }
}
