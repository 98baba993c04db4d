// The results of the calls that a migration adds. Each is the input of a workflow that no worker runs, so that it
// outlives the command that paid for it, and goes through the codecs.
import type { Client } from '@temporalio/client';
import { MADE_CALL } from '../format/names.js';
import type { MadeCall } from '../format/recording.js';
import { readSegment, serverStore } from './segment.js';

const idOf = (key: string): string => `${MADE_CALL}:${key}`;

export async function readMadeCall(client: Client, key: string): Promise<MadeCall | undefined> {
  return (await readSegment(serverStore(client), { workflowId: idOf(key) }))?.input as MadeCall | undefined;
}

/** It takes the place of any that was kept before. */
export async function keepMadeCall(client: Client, key: string, made: MadeCall): Promise<void> {
  const kept = await client.workflow.start(MADE_CALL, {
    workflowId: idOf(key),
    taskQueue: MADE_CALL,
    args: [made],
    workflowIdConflictPolicy: 'TERMINATE_EXISTING',
    workflowExecutionTimeout: '1 minute',
  });
  await kept.terminate('It only holds a result for a migration.');
}
