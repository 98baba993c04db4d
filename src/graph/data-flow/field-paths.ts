// Fields in templates, checked where a schema says what the value holds.
import type { Schema } from '../../core/schema.js';
import { suggestion } from '../../core/text.js';
import type { Placeholder } from '../annotations.js';

interface Shape {
  type?: unknown;
  properties?: Record<string, Shape>;
  additionalProperties?: unknown;
  items?: Shape;
}

const WITHOUT_FIELDS: readonly unknown[] = ['string', 'number', 'integer', 'boolean'];

function shapeOf(schema: Schema): Shape {
  try {
    return schema['~standard'].jsonSchema.output({
      target: 'draft-2020-12',
      libraryOptions: { unrepresentable: 'any' },
    });
  } catch {
    // Not every schema can describe what it gives, and then nothing is known.
    return {};
  }
}

/** What is wrong with a placeholder's fields, if the schema rules them out. */
export function fieldProblem({ text, fields }: Placeholder, schema: Schema): string | undefined {
  let shape: Shape | undefined = fields.length > 0 ? shapeOf(schema) : undefined;
  for (const field of fields) {
    if (!shape) return undefined;
    const known = Object.keys(shape.properties ?? {});
    if (!known.includes(field) && (shape.additionalProperties === false || WITHOUT_FIELDS.includes(shape.type))) {
      return `Its template has ${text}, and the value's schema has no field "${field}" there.${suggestion(field, known)} Correct the template or the schema.`;
    }
    shape = shape.type === 'array' ? shape.items : shape.properties?.[field];
  }
  return undefined;
}
