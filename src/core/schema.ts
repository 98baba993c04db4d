// Schemas are used through Standard Schema alone, so that zod is in a bundle only if the app puts it there.
import type { StandardJSONSchemaV1, StandardSchemaV1 } from '@standard-schema/spec';
import { isTooDeep, tooDeep } from './depth.js';
import { AgentError, failed, type ErrorCode, type Result } from './failure.js';
import type { JsonSchema } from './json.js';
import { describeNativeType, type Described } from './native-types.js';

/** A zod schema, or any other Standard Schema that can describe itself as JSON Schema. */
export interface Schema<Out = unknown, In = unknown> {
  readonly '~standard': StandardSchemaV1.Props<In, Out> & StandardJSONSchemaV1.Props<In, Out>;
}

/** Makes a stored value fit a schema that has changed since. */
// eslint-disable-next-line @typescript-eslint/no-explicit-any -- the old type is no longer in the code
export type Migration<T> = (old: any) => T;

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

function describe(schema: Schema, options: object): JsonSchema {
  const libraryOptions = { unrepresentable: 'any', ...options };
  const document = schema['~standard'].jsonSchema.input({ target: 'draft-2020-12', libraryOptions });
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
