// Describes the schemas of `zod/v3` as zod 4 describes its own.
import { ignoreOverride, parseDef, zodToJsonSchema, type Options } from 'zod-to-json-schema';
import type { ZodType } from 'zod/v3';
import type { Described } from '../core/native-types.js';
import { addConverter, type JsonSchemaConverter } from '../core/schema.js';

/** What JSON lacks, by the names of zod 3 and of zod 4. */
const NATIVE_TYPES: Record<string, string> = { ZodDate: 'date', ZodBigInt: 'bigint', ZodSet: 'set', ZodMap: 'map' };

function overrideWith(describeNative?: (part: Described) => void): Options['override'] {
  return (def, refs, seen, isInlining) => {
    const type = NATIVE_TYPES[(def as { typeName?: string }).typeName ?? ''];
    if (type) {
      const jsonSchema = def.description ? { description: def.description } : {};
      describeNative?.({ zodSchema: { _zod: { def: { ...def, type } } }, jsonSchema });
      return jsonSchema;
    }
    // A part that is used twice is written out twice. Only one that holds itself needs a reference.
    const isUsedAgain = seen?.path.some((step, index) => refs.currentPath[index] !== step);
    return isUsedAgain && !isInlining ? parseDef(def, refs, true) : ignoreOverride;
  };
}

addConverter((schema) => {
  if (!('_def' in schema) || '_zod' in schema || schema['~standard'].vendor !== 'zod') return undefined;
  const side =
    (io: 'input' | 'output'): JsonSchemaConverter['input'] =>
    ({ libraryOptions }) =>
      zodToJsonSchema(schema as ZodType<unknown>, {
        pipeStrategy: io,
        // Nothing is known of what a transform gives.
        effectStrategy: io === 'input' ? 'input' : 'any',
        // An object that drops unknown fields accepts them, and one that keeps them says so.
        removeAdditionalStrategy: 'strict',
        allowedAdditionalProperties: undefined,
        postProcess: (described, def) =>
          'unknownKeys' in def && def.unknownKeys === 'passthrough'
            ? { additionalProperties: {}, ...described }
            : described,
        override: overrideWith(libraryOptions?.override as ((part: Described) => void) | undefined),
      });
  return { input: side('input'), output: side('output') };
});
