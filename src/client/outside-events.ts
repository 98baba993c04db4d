// Publishing events, and finding those that no run has taken.
import type { Client } from '@temporalio/client';
import { randomUUID } from 'node:crypto';
import pLimit from 'p-limit';
import type { Duration } from '../core/duration.js';
import { AgentError, unwrap } from '../core/failure.js';
import { validate } from '../core/schema.js';
import { preview } from '../core/text.js';
import { decodeValue } from '../core/values.js';
import {
  checkAddress,
  mailboxId,
  publication,
  type EventAddress,
  type MailboxMemo,
  type UntakenPage,
} from '../format/mailbox.js';
import { MAILBOX, MEMO_KEY, QUERY } from '../format/names.js';
import type { Topic } from '../graph/topic.js';
import { publishEvent } from '../host/mailboxes.js';
import { IS_OPEN } from '../record/listing.js';
import { isPassing, type RunLink } from './run-link.js';

const LOOKS_AT_ONCE = 8;

/** Where an event goes. */
export interface PublishOptions {
  /** The business key that a run waits under, such as an invoice's number. */
  key: string;
  /** Makes a resend harmless. */
  id?: string;
  /** How long it waits to be taken. The default is 30 days. */
  ttl?: Duration;
}

/** An event that no run has taken. Times are in milliseconds since 1970. */
export interface UntakenEvent {
  topic: string;
  key: string;
  id: string;
  value: unknown;
  publishedAt: number;
  expiresAt: number;
  /** Why no run will take it. */
  setAside?: string;
}

export async function publish(
  client: Client,
  taskQueue: string,
  topic: Topic<unknown> | string,
  value: unknown,
  { key, id = randomUUID(), ttl }: PublishOptions,
): Promise<void> {
  const address = { topic: typeof topic === 'string' ? topic : topic.name, key };
  checkAddress(address);
  const event = publication(address.topic, id, value, ttl);
  if (typeof topic !== 'string')
    unwrap(await validate(topic.schema, value, 'InvalidInput', `Invalid event for the topic ${preview(topic.name)}`));
  await publishEvent(client, taskQueue, address, event).catch((error: unknown) => {
    if (!isPassing(error)) throw error;
    const message = 'The Temporal server did not take the event, or did not say so. Send it again with the same id.';
    throw new AgentError('ServerUnavailable', message, { cause: error });
  });
}

async function untakenIn(mailbox: RunLink): Promise<UntakenEvent[]> {
  const found: UntakenEvent[] = [];
  for (let more = true; more;) {
    const { topic, key, events, ...page } = await mailbox.queryWhenReady<NonNullable<UntakenPage>>(
      QUERY.untaken,
      found.length,
    );
    for (const { id, value, publishedAt, expiresAt, setAside } of events)
      found.push({ topic, key, id, value: decodeValue(value), publishedAt, expiresAt, ...(setAside && { setAside }) });
    more = page.more;
  }
  return found.filter(({ expiresAt }) => expiresAt > Date.now());
}

/** Oldest first. Polder's own topics are left out unless one is named. */
export async function untakenEvents(
  client: Client,
  taskQueue: string,
  link: (id: string) => RunLink,
  { topic, key }: Partial<EventAddress>,
): Promise<UntakenEvent[]> {
  const isWanted = (name: string): boolean => (topic === undefined ? !name.startsWith('polder.') : name === topic);
  const ids: string[] = [];
  if (topic !== undefined && key !== undefined) {
    const id = mailboxId(taskQueue, { topic, key });
    if (await link(id).find()) ids.push(id);
  } else {
    const query = `TaskQueue = ${JSON.stringify(taskQueue)} AND WorkflowType = "${MAILBOX}" AND ${IS_OPEN}`;
    for await (const { workflowId, memo } of client.workflow.list({ query })) {
      const shown = memo?.[MEMO_KEY] as MailboxMemo | undefined;
      // A memo is only current while a worker is up. So one mailbox is asked in any case, which fails without one.
      if (!shown || (isWanted(shown.topic) && (shown.hasUntaken || ids.length === 0))) ids.push(workflowId);
    }
  }
  const inTurn = pLimit(LOOKS_AT_ONCE);
  const events = (await Promise.all(ids.map((id) => inTurn(untakenIn, link(id))))).flat();
  return events
    .filter((event) => isWanted(event.topic) && (key ?? event.key) === event.key)
    .sort((one, other) => one.publishedAt - other.publishedAt);
}
