// Whether a server can filter by labels. Everything works without that, by reading more.
import type { Client } from '@temporalio/client';
import { labelHashes, type Labels } from '../format/labels.js';
import { LABEL_INDEX } from '../format/names.js';
import { GRPC, grpcStatus } from './grpc.js';

/** A no holds only for so long, since somebody may register the attribute. */
const ASK_AGAIN_MS = 60_000;

const known = new WeakMap<Client, { answer: Promise<boolean>; until: number }>();

/** Temporal Cloud lets no client list attributes, but every server refuses a query that names an unknown one. */
async function ask({ workflowService, options }: Client): Promise<boolean> {
  try {
    await workflowService.listWorkflowExecutions({
      namespace: options.namespace,
      query: `${LABEL_INDEX} = "none"`,
      pageSize: 1,
    });
    return true;
  } catch (error) {
    const refusals: unknown[] = [GRPC.invalidArgument, GRPC.permissionDenied, GRPC.unimplemented];
    if (refusals.includes(grpcStatus(error))) return false;
    throw error;
  }
}

export function hasLabelIndex(client: Client): Promise<boolean> {
  const last = known.get(client);
  if (last && Date.now() < last.until) return last.answer;
  const asked = { answer: ask(client), until: Infinity };
  known.set(client, asked);
  asked.answer.then(
    (has) => has || (asked.until = Date.now() + ASK_AGAIN_MS),
    () => known.delete(client),
  );
  return asked.answer;
}

/** A listing's conditions. Without the index there are none, so compare what comes back. */
export async function labelConditions(client: Client, labels: Labels | undefined): Promise<string[]> {
  if (!labels || !(await hasLabelIndex(client))) return [];
  return labelHashes(labels).map((hash) => `${LABEL_INDEX} = "${hash}"`);
}
