// A run holds what a schema made of a value, and a schema that transforms need not take that again.
import { converterOf, type Schema } from '../../core/schema.js';
import { typesOf, type SchemaNode } from '../../core/schema-node.js';
import { rewriteValue } from '../../core/schema-walk.js';

const CONVERSION = { target: 'draft-2020-12', libraryOptions: { unrepresentable: 'any' } };

/** The types that one side of a schema allows for each part of a value, by the part's path. */
function typesByPath(value: unknown, side: SchemaNode): Map<string, string> {
  const types = new Map<string, string>();
  rewriteValue(value, side, {
    after(part, { path, shapes }) {
      types.set(JSON.stringify(path), [...new Set(shapes.flatMap(typesOf))].sort().join());
      return part;
    },
  });
  return types;
}

/** Whether the schema objects only to parts of the value that it changes into another type, or into one that it cannot name. */
export async function mayBeParsed(schema: Schema, value: unknown): Promise<boolean> {
  const converter = converterOf(schema);
  if (!converter) return false;
  const taken = typesByPath(value, converter.input(CONVERSION));
  const given = typesByPath(value, converter.output(CONVERSION));
  const { issues = [] } = await schema['~standard'].validate(value);
  return issues.every(({ path = [] }) => {
    const keys = path.map((step) => (typeof step === 'object' ? step.key : step));
    const around = Array.from({ length: keys.length + 1 }, (_, depth) => JSON.stringify(keys.slice(0, depth)));
    return around.some((part) => taken.get(part) !== given.get(part));
  });
}
