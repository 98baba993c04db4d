// The few schemas and checks that the library needs of its own, without zod.
import type { StandardSchemaV1 } from '@standard-schema/spec';
import { AgentError, responseFormat, type JsonObject, type JsonSchema, type AnySchema } from '../graph/kit.js';

/** What is wrong with a setting that counts something. Empty if nothing is. */
export function countProblems(what: string, count: number, least = 1): string[] {
  return Number.isInteger(count) && count >= least ? [] : [`${what} is ${count}. Use a whole number from ${least}.`];
}

export function checkCount(what: string, count: number, least = 1): void {
  const [problem] = countProblems(what, count, least);
  if (problem) throw new AgentError('InvalidGraph', problem);
}

export const jsonSchemaOf = (schema: AnySchema): JsonSchema => responseFormat(schema).schema;

/** `describe` is called on first use, because modules are evaluated for every run. */
export function schemaFrom<T>(describe: () => JsonSchema, check: AnySchema<T>['~standard']['validate']): AnySchema<T> {
  const jsonSchema = { input: describe, output: describe };
  return { '~standard': { version: 1, vendor: 'polder', validate: check, jsonSchema } };
}

function shape<T>(jsonSchema: JsonSchema, expected: string, fits: (value: unknown) => boolean): AnySchema<T> {
  const check = (value: unknown): StandardSchemaV1.Result<T> =>
    fits(value) ? { value: value as T } : { issues: [{ message: `expected ${expected}` }] };
  return schemaFrom(() => jsonSchema, check);
}

const isText = (value: unknown): boolean => typeof value === 'string';

export const text: AnySchema<string> = shape({ type: 'string' }, 'a string', isText);

/** A model that leaves the value out is not sent back for it. `more` adds keywords to its JSON Schema. */
export function withFallback<T>(schema: AnySchema<T>, fallback: T | undefined, more?: JsonSchema): AnySchema<T> {
  const describe = (): JsonSchema => ({ ...jsonSchemaOf(schema), ...more });
  return schemaFrom<T>(describe, (value) => schema['~standard'].validate(value ?? fallback));
}

/** Asked for as text, and forgiven if it is left out. */
export const remark: AnySchema<string> = withFallback(text, '');

export const flag: AnySchema<boolean> = shape(
  { type: 'boolean' },
  'true or false',
  (value) => typeof value === 'boolean',
);

export const textList: AnySchema<string[]> = shape(
  { type: 'array', items: { type: 'string' } },
  'an array of strings',
  (value) => Array.isArray(value) && value.every(isText),
);

export function oneOf(choices: readonly string[]): AnySchema<string> {
  return shape({ type: 'string', enum: choices }, `one of ${choices.join(', ')}`, (value) =>
    choices.includes(value as string),
  );
}

/** An index into a list of `count` items. */
export function indexBelow(count: number): AnySchema<number> {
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

function describeObject(fields: [string, AnySchema][]): JsonSchema {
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

async function validateFields(
  fields: [string, AnySchema][],
  given: unknown,
): Promise<StandardSchemaV1.Result<unknown>> {
  if (typeof given !== 'object' || given === null) return { issues: [{ message: 'expected an object' }] };
  const value: Record<string, unknown> = {};
  const issues: StandardSchemaV1.Issue[] = [];
  for (const [name, field] of fields) {
    const checked = await field['~standard'].validate((given as Record<string, unknown>)[name]);
    if (!checked.issues) value[name] = checked.value;
    else issues.push(...checked.issues.map(({ message, path = [] }) => ({ message, path: [name, ...path] })));
  }
  return issues.length > 0 ? { issues } : { value };
}

/** An object with these fields, which may be the author's schemas. */
export function objectOf<T extends object>(fields: { [Name in keyof T]: AnySchema<T[Name]> }): AnySchema<T> {
  const entries = Object.entries<AnySchema>(fields);
  const check = (given: unknown) => validateFields(entries, given) as Promise<StandardSchemaV1.Result<T>>;
  return schemaFrom(() => describeObject(entries), check);
}
