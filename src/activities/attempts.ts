// What came of a write or an undo, over all of Temporal's attempts at it.
import { Context } from '@temporalio/activity';
import type { Outcome } from '../format/ledger.js';
import { hadNoEffect, type Execution } from './execute-tool.js';
import { currentHeartbeat } from './heartbeats.js';

/** Temporal tells an attempt nothing of the one before but its last heartbeat, so that says if it changed nothing. */
export function outcomeOfAllAttempts(execution: Execution): Outcome {
  if (!hadNoEffect(execution)) return execution.outcome;
  const context = Context.current();
  const { attempt } = context.info;
  if (attempt > 1 && context.info.heartbeatDetails !== attempt - 1) return 'threw';
  if (execution.retry) currentHeartbeat().details = () => attempt;
  return execution.outcome;
}
