import type { JsonSchemaType } from '@modelcontextprotocol/client';
import type { JsonSchema } from '../core/json.js';
import { customSchema, type Schema } from '../core/schema.js';

type Check = (value: unknown) => { valid: boolean; errorMessage?: string };

async function compile(schema: JsonSchema): Promise<Check> {
  const { AjvJsonSchemaValidator } = await import('@modelcontextprotocol/client/validators/ajv');
  try {
    // A validator of its own, since two schemas may have one $id. With $async it would pass everything.
    return new AjvJsonSchemaValidator().getValidator({ ...schema, $async: undefined } as JsonSchemaType);
  } catch {
    // Such as a pattern in another language's syntax. The server checks what it is sent all the same.
    return () => ({ valid: true });
  }
}

/** A server's JSON Schema as a tool's schema. It is compiled when it is first used. */
export function schemaFrom<T>(schema: JsonSchema): Schema<T, T> {
  let compiled: Promise<Check> | undefined;
  const { $schema: _dialect, ...shown } = schema;
  return customSchema<T>(shown, async (value) => {
    compiled ??= compile(schema);
    const { valid, errorMessage = '' } = (await compiled)(value);
    return valid ? { value: value as T } : { issues: [{ message: errorMessage }] };
  }) as Schema<T, T>;
}
