// `ctx.waitFor` and `ctx.publish`.

import { formatDuration, optionalMilliseconds, type Duration } from '../core/duration.js';
import { AgentError, failed, messageOf, unwrap, type Result } from '../core/failure.js';
import { validateNow } from '../core/schema.js';
import { preview, shorten } from '../core/text.js';
import { decodeValue } from '../core/values.js';
import { MAX_TRACE_TEXT } from '../format/limits.js';
import { checkAddress, publication, type EventAddress } from '../format/mailbox.js';
import type { Topic } from '../graph/topic.js';
import type { Place } from './place.js';
import type { Run } from './run.js';
import type { Visit } from './visit.js';

function addressOf({ name }: Topic<unknown>, key: string | undefined, run: Run): EventAddress {
  const address = { topic: name, key: key ?? run.settings.runId };
  checkAddress(address);
  return address;
}

function parsed<T>({ name, schema }: Topic<T>, value: unknown): Result<T> {
  return validateNow(schema, value, 'InvalidInput', `Invalid event for the topic ${preview(name)}`);
}

export async function waitFor<T>(
  topic: Topic<T>,
  { key, timeout }: { key?: string; timeout?: Duration },
  visit: Visit,
  { run, iterations }: Place,
): Promise<Result<T>> {
  const address = addressOf(topic, key, run);
  const timeoutMs = optionalMilliseconds(timeout, "The event's timeout");
  run.throwIfCancelled();
  const event = await run.effects.nextEvent(run.site(visit, visit.nextCallId(), address), {
    address,
    timeoutMs,
    taker: run.settings.scope,
    turns: run.eventTurns,
    problemWith(value) {
      try {
        unwrap(parsed(topic, decodeValue(value)));
        return undefined;
      } catch (error) {
        // A schema that cannot check anything would set every event aside.
        if (error instanceof AgentError && error.code === 'InvalidGraph') throw error;
        return shorten(messageOf(error), MAX_TRACE_TEXT);
      }
    },
  });
  if (!event) {
    const what = `No event of the topic ${preview(address.topic)} came for the key ${preview(address.key)}`;
    return failed('TimedOut', `${what} within ${formatDuration(timeoutMs ?? 0)}.`);
  }
  iterations.count = 0;
  run.effects.journal({ type: 'custom', visit: visit.id, name: 'polder.event', data: { ...address, id: event.id } });
  return parsed(topic, decodeValue(event.value));
}

export async function publish(
  topic: Topic<unknown>,
  value: unknown,
  key: string | undefined,
  visit: Visit,
  { run }: Place,
): Promise<void> {
  const address = addressOf(topic, key, run);
  unwrap(parsed(topic, value));
  const event = publication(topic.name, 'unnamed', value);
  run.throwIfCancelled();
  const site = run.site(visit, visit.nextCallId(), [address, event.value]);
  await run.effects.publish(site, address, { ...event, id: site.key });
}
