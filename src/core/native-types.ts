// The JSON forms of the types that zod has and JSON lacks. `from-json.ts` is the way back.
import type { JsonSchema } from './json.js';
import { NATIVE_TYPE, type SchemaNode } from './schema-node.js';
import type { Schema } from './schema.js';

/** What zod's `override` is called with, for each schema within the one that it describes. */
export interface Described {
  zodSchema: {
    _zod: { def: { type: string; keyType?: Schema; valueType?: Schema }; bag?: { Class?: { name?: string } } };
  };
  jsonSchema: SchemaNode;
}

const describing = new Set<Schema>();

/** A member is described as a document of its own, so one with references cannot be put into another. */
function memberOf(schema: Schema | undefined, describe: (schema: Schema) => JsonSchema): SchemaNode {
  if (!schema || describing.has(schema)) return {};
  describing.add(schema);
  try {
    const described = describe(schema);
    return JSON.stringify(described).includes('"$ref"') ? {} : described;
  } finally {
    describing.delete(schema);
  }
}

function jsonForm({ def, bag }: Described['zodSchema']['_zod'], describe: (schema: Schema) => JsonSchema): SchemaNode {
  if (def.type === 'date' || bag?.Class?.name === 'Date')
    return { type: 'string', format: 'date-time', [NATIVE_TYPE]: 'Date' };
  // As a number it could be rounded by any server on its way.
  if (def.type === 'bigint') return { type: 'string', pattern: '^-?[0-9]+$', [NATIVE_TYPE]: 'BigInt' };
  if (def.type !== 'set' && def.type !== 'map') return {};
  const value = memberOf(def.valueType, describe);
  if (def.type === 'set') return { type: 'array', items: value, uniqueItems: true, [NATIVE_TYPE]: 'Set' };
  const key = memberOf(def.keyType, describe);
  if (key.type === 'string' && !key[NATIVE_TYPE])
    return { type: 'object', propertyNames: key, additionalProperties: value, [NATIVE_TYPE]: 'Map' };
  const pair = { type: 'array', prefixItems: [key, value], minItems: 2, maxItems: 2 };
  return { type: 'array', items: pair, [NATIVE_TYPE]: 'Map' };
}

/** For zod's `override`. Where the author has given a type in `.meta()`, a form of another type is not forced on it. */
export function describeNativeType(
  { zodSchema, jsonSchema }: Described,
  describe: (schema: Schema) => JsonSchema,
): void {
  const form = jsonForm(zodSchema._zod, describe);
  if (form.type && (jsonSchema.type ?? form.type) === form.type) Object.assign(jsonSchema, { ...form, ...jsonSchema });
}
