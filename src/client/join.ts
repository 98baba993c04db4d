// `ifExists: 'join'`: whether the run under an id is the one that is asked for again.
import type { Client } from '@temporalio/client';
import { AgentError } from '../core/failure.js';
import { preview } from '../core/text.js';
import { startDigest } from '../format/workflow.js';
import { Decoder } from '../record/decoder.js';
import type { Fact } from '../record/facts.js';
import { historyPages, isNotFound, type SegmentLocator } from '../record/histories.js';
import { decodingOf } from '../record/segment.js';

type Started = Extract<Fact, { type: 'started' }>;

async function startOf(client: Client, execution: SegmentLocator): Promise<Started | undefined> {
  try {
    for await (const [event] of historyPages(client, { execution, maximumPageSize: 1 })) {
      const [fact] = event ? await new Decoder(execution.workflowId, decodingOf(client)).read(event) : [];
      if (fact?.type === 'started') return fact;
    }
  } catch (error) {
    if (!isNotFound(error)) throw error;
  }
  return undefined;
}

async function digestOfRun(client: Client, workflowId: string): Promise<string | undefined> {
  let started = await startOf(client, { workflowId });
  if (started?.options.startedWith) return started.options.startedWith;
  // Release 1 carried no digest.
  if (started?.options.continued) started = await startOf(client, { workflowId, runId: started.start.firstRunId });
  return started && startDigest(started.start.agent, started.input, started.options);
}

export async function refuseOtherRun(client: Client, workflowId: string, wanted: string): Promise<void> {
  const found = await digestOfRun(client, workflowId);
  if (found === wanted) return;
  const why = found
    ? 'with another agent, input, caller, storage or attachment'
    : 'by a run whose start the server no longer has, so that it cannot be compared';
  throw new AgentError(
    'InvalidInput',
    `The id ${preview(workflowId)} has been used ${why}. Nothing was started. Send the same again, or use another id.`,
  );
}
