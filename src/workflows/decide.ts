import { patched, workflowInfo } from '@temporalio/workflow';

/**
 * A decision that a replay could not make again, because it rests on the clock, the run id or the deployed code. A yes
 * is recorded under the flag, and a replay says yes wherever it finds that. Ask each flag once.
 */
export function decide(flag: string, live: boolean): boolean {
  return (live || workflowInfo().unsafe.isReplaying) && patched(flag);
}
