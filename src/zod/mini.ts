// Describes the schemas of `zod/mini`, which leaves that out to stay small.
import { toJSONSchema, type $ZodType } from 'zod/v4/core';
import { addConverter, type JsonSchemaConverter } from '../core/schema.js';

addConverter((schema) => {
  if (!('_zod' in schema)) return undefined;
  const side = (io: 'input' | 'output'): JsonSchemaConverter['input'] => {
    return ({ target, libraryOptions }) => toJSONSchema(schema as $ZodType, { ...libraryOptions, target, io });
  };
  return { input: side('input'), output: side('output') };
});
