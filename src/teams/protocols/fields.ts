// The fields of decisions, bids and protocol tools.
import type { JsonSchema } from '../../core/json.js';
import { customSchema, jsonSchemaOf, type Schema } from '../../core/schema.js';
import { text } from '../../library/shapes.js';
import type { TeamMember } from '../protocol.js';

/** A field with a description. With a fallback, a model that leaves it out is not sent back for it. */
export function field<T>(schema: Schema<T>, description: string, fallback?: T, more?: JsonSchema): Schema<T> {
  return customSchema<T>({ ...jsonSchemaOf(schema), description, ...more }, (value) =>
    schema['~standard'].validate(value ?? fallback),
  );
}

export function oneOf<Choice extends string>(choices: readonly Choice[]): Schema<Choice> {
  return customSchema<Choice>({ type: 'string', enum: choices }, (value) =>
    choices.includes(value as Choice)
      ? { value: value as Choice }
      : { issues: [{ message: `expected one of ${choices.join(', ')}` }] },
  );
}

/** It lists the names and lets others pass, so that the protocol can answer with the nearest. */
export function memberName(members: readonly TeamMember[], description: string): Schema<string> {
  return field(text, description, '', { enum: members.map(({ name }) => name) });
}
