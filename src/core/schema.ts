// Schemas are used through Standard Schema alone, so that zod is in a bundle only if the app puts it there.
import type { StandardJSONSchemaV1, StandardSchemaV1 } from '@standard-schema/spec';
import { isTooDeep, tooDeep } from './depth.js';
import { AgentError, failed, messageOf, type ErrorCode, type Result } from './failure.js';
import { isRecord, type JsonSchema } from './json.js';
import { describeNativeType, type Described } from './native-types.js';

/** A zod schema, or any other Standard Schema that can describe itself as JSON Schema. */
export interface SelfDescribingSchema<Out = unknown, In = unknown> {
  readonly '~standard': StandardSchemaV1.Props<In, Out> & StandardJSONSchemaV1.Props<In, Out>;
}

export type JsonSchemaConverter = StandardJSONSchemaV1.Converter;

/** What Polder takes as a schema: one that describes itself, or one of `zod/mini` or `zod/v3`, which do not. */
export interface Schema<Out = unknown, In = unknown> {
  readonly '~standard': StandardSchemaV1.Props<In, Out> & { readonly jsonSchema?: StandardJSONSchemaV1.Converter };
}

/** Makes a stored value fit a schema that has changed since. */
// eslint-disable-next-line @typescript-eslint/no-explicit-any -- the old type is no longer in the code
export type ValueMigration<T> = (old: any) => T;

function toResult<T>(checked: StandardSchemaV1.Result<T>, code: ErrorCode, what: string): Result<T> {
  if (!checked.issues) return { ok: true, value: checked.value };
  const problems = checked.issues.slice(0, 10).map(({ path = [], message }) => {
    const field = path.map((step) => String(typeof step === 'object' ? step.key : step)).join('.');
    return field === '' ? message : `${field}: ${message}`;
  });
  return failed(code, `${what}: ${problems.join('; ')}`);
}

/**
 * Parses a value. A failure has `code`, and a message that starts with `what` and names each field. A value that is
 * nested too deeply is `PayloadTooLarge`.
 */
export async function validate<T>(
  schema: Schema<T>,
  value: unknown,
  code: ErrorCode,
  what: string,
): Promise<Result<T>> {
  if (isTooDeep(value)) return tooDeep(what);
  return toResult(await schema['~standard'].validate(value), code, what);
}

/** The same where nothing can be awaited. */
export function validateNow<T>(schema: Schema<T>, value: unknown, code: ErrorCode, what: string): Result<T> {
  if (isTooDeep(value)) return tooDeep(what);
  const checked = schema['~standard'].validate(value);
  if (!('then' in checked)) return toResult(checked, code, what);
  checked.catch(() => undefined);
  throw new AgentError('InvalidGraph', `${what}: its schema is asynchronous. Use a synchronous schema here.`);
}

const converters: ((schema: Schema) => JsonSchemaConverter | undefined)[] = [];

/** For a library whose schemas do not describe themselves. `find` gives nothing for the schemas of others. */
export function addConverter(find: (typeof converters)[number]): void {
  converters.push(find);
}

export function converterOf(schema: Schema): JsonSchemaConverter | undefined {
  return schema['~standard'].jsonSchema ?? converters.map((find) => find(schema)).find(Boolean);
}

function isSchema(value: unknown): value is Schema {
  return typeof (value as Partial<Schema> | null | undefined)?.['~standard']?.validate === 'function';
}

/** Why a value cannot check anything. It ends a sentence that names the value. */
export function notASchema(value: unknown): string | undefined {
  if (isSchema(value)) return undefined;
  if (isRecord(value) && Object.values(value).some(isSchema))
    return 'is a plain object of schemas. Wrap it in z.object().';
  if (isRecord(value) && typeof value.type === 'string')
    return 'is a JSON Schema. Make a schema of it with z.fromJSONSchema().';
  return 'is not a schema. Give one of zod, such as z.object({}).';
}

/** Why a model could not be told of a value. It ends a sentence that names the value. */
export function notDescribable(value: unknown): string | undefined {
  if (!isSchema(value)) return notASchema(value);
  try {
    jsonSchemaOf(value);
    return undefined;
  } catch (error) {
    return converterOf(value) ? `cannot be written as JSON Schema: ${messageOf(error)}` : undescribed(value);
  }
}

function undescribed(schema: Schema): string {
  return `is a schema of ${schema['~standard'].vendor} that cannot describe itself as JSON Schema. Use zod, or that library's adapter for Standard JSON Schema.`;
}

function describe(schema: Schema, options: object): JsonSchema {
  const converter = isSchema(schema) && converterOf(schema);
  if (!converter) throw new AgentError('InvalidGraph', `The schema given ${notASchema(schema) ?? undescribed(schema)}`);
  const libraryOptions = { unrepresentable: 'any', ...options };
  const document = converter.input({ target: 'draft-2020-12', libraryOptions });
  return Object.fromEntries(Object.entries(document).filter(([keyword]) => keyword !== '$schema'));
}

const described = new WeakMap<Schema, JsonSchema>();

/** The JSON Schema of what a schema accepts, once `fromJson` has made dates and the like of their JSON forms. */
export function jsonSchemaOf(schema: Schema): JsonSchema {
  let found = described.get(schema);
  if (!found) {
    found = describe(schema, { override: (part: Described) => describeNativeType(part, jsonSchemaOf) });
    described.set(schema, found);
  }
  return found;
}

/** What stands for a schema in a request's id. Stored format, in which a date is described as anything. */
export function identityOf(schema: Schema): JsonSchema {
  return describe(schema, {});
}
