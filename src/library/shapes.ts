// The few schemas that the library needs of its own, without zod.
import type { StandardSchemaV1 } from '@standard-schema/spec';
import type { JsonObject, JsonSchema } from '../core/json.js';
import { customSchema, jsonSchemaOf, type Schema } from '../core/schema.js';

function shape<T>(jsonSchema: JsonSchema, expected: string, fits: (value: unknown) => boolean): Schema<T> {
  return customSchema<T>(jsonSchema, (value) =>
    fits(value) ? { value: value as T } : { issues: [{ message: `expected ${expected}` }] },
  );
}

const isText = (value: unknown): boolean => typeof value === 'string';

export const text: Schema<string> = shape({ type: 'string' }, 'a string', isText);

/** Asked for as text, and forgiven if it is left out. */
export const remark: Schema<string> = customSchema<string>({ type: 'string' }, (value) =>
  text['~standard'].validate(value ?? ''),
);

export const flag: Schema<boolean> = shape({ type: 'boolean' }, 'true or false', (value) => typeof value === 'boolean');

export const textList: Schema<string[]> = shape(
  { type: 'array', items: { type: 'string' } },
  'an array of strings',
  (value) => Array.isArray(value) && value.every(isText),
);

/** An index into a list of `count` items. */
export function indexBelow(count: number): Schema<number> {
  return shape(
    { type: 'integer', minimum: 0, maximum: count - 1 },
    `a whole number from 0 to ${count - 1}`,
    (value) => Number.isInteger(value) && (value as number) >= 0 && (value as number) < count,
  );
}

/** Points references to a schema's root at the place to which it has moved. Its `$defs` stay at the root. */
function rebased(schema: JsonSchema, pointer: string): JsonObject {
  const move = (key: string, value: unknown): unknown =>
    key === '$ref' && typeof value === 'string' && /^#(?!\/\$defs\/)(\/|$)/.test(value)
      ? pointer + value.slice(1)
      : value;
  return JSON.parse(JSON.stringify(schema), move) as JsonObject;
}

function describeObject(fields: [string, Schema][]): JsonSchema {
  const properties: Record<string, JsonObject> = {};
  const definitions: Record<string, JsonObject> = {};
  for (const [name, field] of fields) {
    const original = jsonSchemaOf(field);
    const { $defs, ...moved } = rebased(original, `#/$defs/${name}_root`);
    Object.assign(definitions, $defs);
    // Providers follow references into `$defs` and to the root, and nowhere else.
    if (JSON.stringify([moved, $defs]).includes(`"#/$defs/${name}_root`)) definitions[`${name}_root`] = moved;
    properties[name] = moved;
  }
  const object = { type: 'object', properties, required: Object.keys(properties), additionalProperties: false };
  return Object.keys(definitions).length === 0 ? object : { ...object, $defs: definitions };
}

async function validateFields(fields: [string, Schema][], given: unknown): Promise<StandardSchemaV1.Result<unknown>> {
  if (typeof given !== 'object' || given === null) return { issues: [{ message: 'expected an object' }] };
  const value: Record<string, unknown> = {};
  const issues: StandardSchemaV1.Issue[] = [];
  for (const [name, field] of fields) {
    const outcome = await field['~standard'].validate((given as Record<string, unknown>)[name]);
    if (!outcome.issues) value[name] = outcome.value;
    else issues.push(...outcome.issues.map(({ message, path = [] }) => ({ message, path: [name, ...path] })));
  }
  return issues.length > 0 ? { issues } : { value };
}

/** An object with these fields, which may be the author's schemas. */
export function objectOf<T extends object>(fields: { [Name in keyof T]: Schema<T[Name]> }): Schema<T> {
  const entries = Object.entries<Schema>(fields);
  const validate = (given: unknown) => validateFields(entries, given) as Promise<StandardSchemaV1.Result<T>>;
  // Described on first use, because modules are evaluated for every run.
  const describe = (): Record<string, unknown> => describeObject(entries);
  return {
    '~standard': { version: 1, vendor: 'polder', validate, jsonSchema: { input: describe, output: describe } },
  };
}
