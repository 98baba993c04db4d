// A server's JSON Schema as a tool's schema.
import type { JsonSchemaType } from '@modelcontextprotocol/client';
import { wouldRound } from '../core/exact-numbers.js';
import type { JsonSchema } from '../core/json.js';
import type { Schema } from '../core/schema.js';
import { mapLongNumbers } from './long-numbers.js';

type Check = (value: unknown) => { valid: boolean; errorMessage?: string };

/** A listing keeps the digits of a long constant, and the validator knows only numbers. */
function withNumericConstants(this: JsonSchema, keyword: string, value: unknown): unknown {
  if (!['const', 'enum'].includes(keyword) || !/integer|number/.test(String(this.type))) return value;
  const rounded = (constant: unknown): unknown =>
    typeof constant === 'string' && wouldRound(constant) ? Number(constant) : constant;
  return Array.isArray(value) ? value.map(rounded) : rounded(value);
}

async function compile(schema: JsonSchema): Promise<Check> {
  const { AjvJsonSchemaValidator } = await import('@modelcontextprotocol/client/validators/ajv');
  try {
    // A validator of its own, since two schemas may have one $id. With $async it would pass everything.
    const json = JSON.stringify({ ...schema, $async: undefined }, withNumericConstants);
    return new AjvJsonSchemaValidator().getValidator(JSON.parse(json) as JsonSchemaType);
  } catch {
    // Such as a pattern in another language's syntax. The server checks what it is sent all the same.
    return () => ({ valid: true });
  }
}

/** It is compiled when it is first used. The digits of a long number pass for that number, and stay as they are. */
export function schemaFrom<T>(schema: JsonSchema): Schema<T, T> {
  let compiled: Promise<Check> | undefined;
  const { $schema: _dialect, ...shown } = schema;
  const describe = (): Record<string, unknown> => ({ ...shown });
  const jsonSchema = { input: describe, output: describe };
  async function validate(value: unknown) {
    compiled ??= compile(schema);
    const { valid, errorMessage = '' } = (await compiled)(mapLongNumbers(value, schema, Number));
    return valid ? { value: value as T } : { issues: [{ message: errorMessage }] };
  }
  return { '~standard': { version: 1, vendor: 'polder', validate, jsonSchema } };
}
