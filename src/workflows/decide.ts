import { patched, workflowInfo } from '@temporalio/workflow';
import { storableId } from '../format/ids.js';
import { recordedPatches } from './activator.js';

/**
 * A decision that a replay could not make again, because it rests on the clock, the run id or the deployed code. A yes
 * is recorded under the flag, and a replay says yes wherever it finds that. Ask each flag once.
 */
export function decide(flag: string, live: boolean): boolean {
  if (!live && !workflowInfo().unsafe.isReplaying) return false;
  // Release 1 recorded a flag of any length.
  return patched(recordedPatches().has(flag) ? flag : storableId(flag));
}
