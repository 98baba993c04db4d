// Which control a part of a JSON Schema gets, and what it holds at first.
import { isRecord } from '../../core/json.js';
import { constantsOf, propertyOf, requiredBy, typesOf, type SchemaNode, type Shapes } from '../../core/schema-node.js';

/** A schema that refers to itself would make fields without end. */
const MAX_DEPTH = 8;

export interface Variant {
  tag: unknown;
  shape: SchemaNode;
}

export type FieldKind = { shape: SchemaNode; nullable: boolean } & (
  | { type: 'choice'; options: readonly unknown[] }
  | { type: 'variants'; key: string; variants: Variant[] }
  | { type: 'text' | 'number' | 'moment' | 'object' | 'list' | 'json' }
);

function optionsOf(shape: SchemaNode): readonly unknown[] | undefined {
  const types = typesOf(shape).filter((type) => type !== 'null');
  return constantsOf(shape) ?? (types.join() === 'boolean' ? [true, false] : undefined);
}

/** The objects of a union, if one of their properties tells them apart. */
function variantsOf(shapes: readonly SchemaNode[]): { key: string; variants: Variant[] } | undefined {
  for (const key of Object.keys(shapes[0]?.properties ?? {})) {
    const tags = shapes.map((shape) => constantsOf(propertyOf(shape, key) ?? {}));
    if (!tags.every((tag) => tag?.length === 1) || new Set(tags.flat()).size < shapes.length) continue;
    return { key, variants: shapes.map((shape, index) => ({ shape, tag: tags[index]?.[0] })) };
  }
  return undefined;
}

function typeOf(shape: SchemaNode): 'text' | 'number' | 'moment' | 'object' | 'list' | 'json' {
  const type = typesOf(shape).filter((one) => one !== 'null');
  switch (type.join()) {
    case 'string':
      return shape.format === 'date-time' ? 'moment' : 'text';
    case 'number':
    case 'integer':
      return 'number';
    case 'object':
      return isRecord(shape.properties) ? 'object' : 'json';
    case 'array':
      return isRecord(shape.items) && !shape.prefixItems ? 'list' : 'json';
    default:
      return 'json';
  }
}

/** What no control fits is edited as JSON. */
export function kindOf(node: unknown, all: Shapes, depth: number): FieldKind {
  const every = all.of(node);
  const nullable = every.some((shape) => typesOf(shape).includes('null'));
  const shapes = every.filter((shape) => typesOf(shape).join() !== 'null');
  const [shape = {}] = shapes;
  if (shapes.length === 0 || depth > MAX_DEPTH) return { type: 'json', shape, nullable };
  if (shapes.every(optionsOf)) {
    return { type: 'choice', shape, nullable, options: shapes.flatMap((one) => optionsOf(one) ?? []) };
  }
  if (shapes.length === 1) return { type: typeOf(shape), shape, nullable };
  const union = variantsOf(shapes);
  return union ? { type: 'variants', shape, nullable, ...union } : { type: 'json', shape, nullable };
}

/** The schema's default, or an empty value. A number or a choice is never made up. */
export function blankValue(node: unknown, all: Shapes, depth = 0): unknown {
  const kind = kindOf(node, all, depth);
  if (kind.shape.default !== undefined) return kind.shape.default;
  if (kind.nullable) return null;
  if (kind.type === 'choice') return kind.options.length === 1 ? kind.options[0] : undefined;
  if (kind.type === 'text') return '';
  if (kind.type === 'list') return [];
  if (kind.type !== 'object') return undefined;
  const required = requiredBy(kind.shape);
  const fields = Object.entries(kind.shape.properties ?? {}).filter(
    ([key, field]) => required.includes(key) || all.of(field)[0]?.default !== undefined,
  );
  return Object.fromEntries(fields.map(([key, field]) => [key, blankValue(field, all, depth + 1)]));
}
