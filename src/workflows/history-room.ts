// How near a run's history is to the limits at which the server would end it.
import { workflowInfo } from '@temporalio/workflow';
import { AgentError } from '../core/failure.js';
import { formatBytes } from '../core/text.js';
import {
  CROWDED_HISTORY_BYTES,
  CROWDED_HISTORY_EVENTS,
  FULL_HISTORY_BYTES,
  FULL_HISTORY_EVENTS,
  MAX_HISTORY_BYTES,
  MAX_HISTORY_EVENTS,
} from '../format/limits.js';
import { refusal } from './failures.js';

const REMEDY =
  'a run cannot continue as new inside a function node, a parallel branch or a wait. Write the loop as edges of a graph, or move it into a subAgent.';

export function historyTooLarge(node?: string): AgentError {
  const { historyLength, historySize } = workflowInfo();
  const size = `${historyLength} events and ${formatBytes(historySize)}`;
  return new AgentError('HistoryTooLarge', `The history has ${size}, near Temporal's limit, and ${REMEDY}`, { node });
}

/** For before a command. */
export function checkHistorySize(): void {
  const { historyLength, historySize } = workflowInfo();
  if (historyLength >= MAX_HISTORY_EVENTS || historySize >= MAX_HISTORY_BYTES) throw historyTooLarge();
}

/** There is room only to record the run's end. */
export function historyIsFull(): boolean {
  const { historyLength, historySize } = workflowInfo();
  return historyLength >= FULL_HISTORY_EVENTS || historySize >= FULL_HISTORY_BYTES;
}

/** Whether a map may put off continuing as new. What is left beyond must hold the run's saved state. */
export function historyHasRoom(): boolean {
  const { historyLength, historySize } = workflowInfo();
  return historyLength < CROWDED_HISTORY_EVENTS && historySize < CROWDED_HISTORY_BYTES && !updatesAreScarce();
}

/** The server takes a fixed number of updates for each Temporal run, and warns at nine tenths of it. */
export function updatesAreScarce(): boolean {
  return workflowInfo().suggestedContinueAsNewReasons?.includes('TOO_MANY_UPDATES') === true;
}

/** For before a wait that only an update can end. */
export function checkRoomForUpdates(): void {
  checkHistorySize();
  if (!updatesAreScarce()) return;
  throw new AgentError(
    'HistoryTooLarge',
    `The run has taken nearly all the updates that Temporal allows, and ${REMEDY}`,
  );
}

/** For the validator of an update that would change nothing: the last updates are kept for those that do. */
export function refuseIdleUpdate(why: string): void {
  if (!updatesAreScarce()) return;
  throw refusal({ code: 'HistoryTooLarge', message: `${why} The run has few updates left, so stop sending this one.` });
}
