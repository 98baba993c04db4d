import type { Schema } from '../core/schema.js';
import { checkAddress } from '../format/mailbox.js';

/** A kind of outside event, such as a bank's webhook. `Given` is what a sender passes, and `T` what a node gets. */
export interface Topic<T, Given = unknown> {
  readonly name: string;
  readonly schema: Schema<T, Given>;
}

const declared = new Map<string, Topic<unknown>>();

/** Declares a kind of outside event. Topics with one name are the same topic. */
export function topic<T, Given = T>(name: string, schema: Schema<T, Given>): Topic<T, Given> {
  checkAddress({ topic: name, key: 'any' });
  const made = { name, schema };
  declared.set(name, made);
  return made;
}

/** For `polder publish`, once it has loaded the app. */
export function declaredTopics(): ReadonlyMap<string, Topic<unknown>> {
  return declared;
}
