// The way to a mailbox, for clients and workers.
import { WithStartWorkflowOperation, WorkflowNotFoundError, type Client } from '@temporalio/client';
import { AgentError } from '../core/failure.js';
import { asUiText, preview } from '../core/text.js';
import { FULL_MAILBOX } from '../format/limits.js';
import { mailboxId, type EventAddress, type Publication, type Take, type Taken } from '../format/mailbox.js';
import { MAILBOX, SIGNAL, UPDATE } from '../format/names.js';

function startOf(
  taskQueue: string,
  address: EventAddress,
): { workflowId: string; taskQueue: string; args: unknown[]; staticSummary: string } {
  const staticSummary = asUiText(`${address.topic} · ${address.key}`);
  return { workflowId: mailboxId(taskQueue, address), taskQueue, args: [address], staticSummary };
}

/** The server would terminate a mailbox whose history grew without end, and its events with it. */
async function refuseFull(client: Client, taskQueue: string, address: EventAddress): Promise<void> {
  const mailbox = await client.workflow
    .getHandle(mailboxId(taskQueue, address))
    .describe()
    .catch((error: unknown) => {
      if (!(error instanceof WorkflowNotFoundError)) throw error;
    });
  if (mailbox?.status.name !== 'RUNNING') return;
  if ((mailbox.historySize ?? 0) < FULL_MAILBOX.bytes && mailbox.historyLength < FULL_MAILBOX.events) return;
  throw new AgentError(
    'InboxFull',
    `Too many events of the topic ${preview(address.topic)} wait under the key ${preview(address.key)}, so this one is not published. See that a worker runs and a run takes them, and send it again.`,
  );
}

export async function publishEvent(
  client: Client,
  taskQueue: string,
  address: EventAddress,
  event: Publication,
): Promise<void> {
  await refuseFull(client, taskQueue, address);
  await client.workflow.signalWithStart(MAILBOX, {
    ...startOf(taskQueue, address),
    signal: SIGNAL.publish,
    signalArgs: [event],
  });
}

export function takeEvent(client: Client, taskQueue: string, address: EventAddress, take: Take): Promise<Taken> {
  const start = { ...startOf(taskQueue, address), workflowIdConflictPolicy: 'USE_EXISTING' } as const;
  return client.workflow.executeUpdateWithStart<() => Promise<void>, Taken, [Take]>(UPDATE.take, {
    args: [take],
    startWorkflowOperation: new WithStartWorkflowOperation(MAILBOX, start),
  });
}
