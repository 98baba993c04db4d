// What a run is given beside its input: its caller, its first storage and its attachments.

import { AgentError, unwrap } from '../core/failure.js';
import { isRecord, type Json, type JsonObject } from '../core/json.js';
import { validateNow } from '../core/schema.js';
import { preview, suggestion, withinSize } from '../core/text.js';
import { decodeValue, encodeValue } from '../core/values.js';
import { checkedLabels } from '../format/labels.js';
import { MAX_CALLER_BYTES } from '../format/limits.js';
import { checkAttachments } from '../format/people.js';
import { keyDefinition } from '../graph/storage-key.js';
import type { Attachment } from '../prompt/messages.js';
import type { Run } from './run.js';
import { PRIVATE_PREFIX, type Store } from './store.js';

const ATTACHMENTS = `${PRIVATE_PREFIX}attachments`;

/** They lie in the store, so that each branch has them, and a retry gets them back. */
export function addAttachments(store: Store, attachments: readonly Attachment[] | undefined): void {
  if (!attachments) return;
  const earlier = (decodeValue(store.get(ATTACHMENTS)) ?? []) as Attachment[];
  store.put(ATTACHMENTS, encodeValue([...earlier, ...attachments], 'An attachment'));
}

export function takeAttachments(store: Store): Attachment[] {
  const stored = store.get(ATTACHMENTS);
  if (stored === undefined) return [];
  store.put(ATTACHMENTS);
  return decodeValue(stored) as Attachment[];
}

function parsedCaller({ agent, settings }: Run): Json | undefined {
  const given = settings.start?.caller;
  unwrap(withinSize(given, MAX_CALLER_BYTES, 'The caller', 'Pass ids, and read the rest with a tool.'));
  if (!agent.caller) return settings.parentsCaller ?? given;
  const what = `Invalid caller for agent "${agent.name}"`;
  const parsed = unwrap(validateNow(agent.caller, decodeValue(given), 'InvalidInput', what));
  return parsed === undefined ? undefined : encodeValue(parsed, 'The caller');
}

function seed({ agent }: Run, store: Store, given: JsonObject): void {
  const refuse = (problem: string): never => {
    throw new AgentError('InvalidInput', `Invalid storage for agent "${agent.name}": ${problem}`);
  };
  if (!isRecord(given)) refuse(`it must be an object of values by key name, and is ${preview(given)}.`);
  for (const [name, value] of Object.entries(given)) {
    if (name.startsWith(PRIVATE_PREFIX)) refuse(`the name ${preview(name)} is Polder's own. Use another.`);
    store.put(name, encodeValue(decodeValue(value), `The value of key "${name}"`));
  }
  for (const { name, schema } of (agent.seeded ?? []).map(keyDefinition)) {
    if (!Object.hasOwn(given, name))
      refuse(
        `it has no "${name}".${suggestion(name, Object.keys(given))} Give each seeded key to start(), in "storage".`,
      );
    const what = `Invalid storage for agent "${agent.name}", key "${name}"`;
    if (schema) unwrap(validateNow(schema, decodeValue(given[name]), 'InvalidInput', what));
  }
}

/** It awaits nothing, so that the commands of a run without them stay as they were. */
export function takeStartValues(run: Run, store: Store, storage: JsonObject | undefined): void {
  checkedLabels(run.settings.start?.labels);
  run.caller = parsedCaller(run);
  seed(run, store, storage ?? run.settings.start?.storage ?? {});
  addAttachments(store, unwrap(checkAttachments(run.settings.start?.attachments)));
}
