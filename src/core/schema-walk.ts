// A value walked beside its JSON Schema, so that each part can be rewritten by what the schema says of it.
import { isPlain, isTooDeep, MAX_DEPTH } from './depth.js';
import { isRecord, parseJson } from './json.js';
import { admits, constantsOf, propertyOf, requiredBy, Shapes, typesOf, type SchemaNode } from './schema-node.js';

/** Where a part of a value stands. */
export interface Position {
  /** Those that the schema allows here. */
  readonly shapes: readonly SchemaNode[];
  readonly path: readonly (string | number)[];
  /** It is a field that may be left out. */
  readonly isOptional: boolean;
}

export type Rewrite = (value: unknown, position: Position) => unknown;

/** What a rewrite gives for a field that is to be left out. */
export const ABSENT: unique symbol = Symbol('absent');

function itemOf({ prefixItems, items, additionalItems }: SchemaNode, index: number): unknown {
  // Before draft 2020-12, a tuple's members were its `items`.
  if (Array.isArray(items)) return items[index] ?? additionalItems;
  return prefixItems?.[index] ?? items;
}

/** Nothing where a shape says nothing of the field. */
function fieldOf(shape: SchemaNode, name: string): unknown {
  return propertyOf(shape, name) ?? (shape.patternProperties ? true : shape.additionalProperties);
}

class Walk {
  private readonly shapes: Shapes;

  constructor(
    root: SchemaNode,
    private readonly rewrites: { before?: Rewrite; after: Rewrite },
  ) {
    this.shapes = new Shapes(root);
  }

  rewrite(given: unknown, nodes: readonly unknown[], path: Position['path'], isOptional = false): unknown {
    const position = { shapes: this.shapes.ofAny(nodes), path, isOptional };
    const { before, after } = this.rewrites;
    const value = before ? before(given, position) : given;
    if (Array.isArray(value)) return after(this.items(value, position), position);
    return after(isRecord(value) && isPlain(value) ? this.fields(value, position) : value, position);
  }

  private items(list: unknown[], { shapes, path }: Position): unknown[] {
    const lists = shapes.filter((shape) => admits(shape, list));
    const rewritten = list.map((item, index) => {
      const nodes = lists.map((shape) => itemOf(shape, index));
      return nodes.some(isRecord) ? this.rewrite(item, nodes, [...path, index]) : item;
    });
    return rewritten.every((item, index) => item === list[index]) ? list : rewritten;
  }

  private fields(object: Record<string, unknown>, { shapes, path }: Position): Record<string, unknown> {
    const objects = shapes.filter((shape) => admits(shape, object));
    const fitting = objects.length > 1 ? objects.filter((shape) => this.fits(shape, object)) : objects;
    const entries = Object.entries(object).map(([name, field]): [string, unknown] => {
      const nodes = fitting.map((shape) => fieldOf(shape, name)).filter((node) => node !== undefined);
      if (!nodes.some(isRecord)) return [name, field];
      const isOptional = fitting.some((shape) => propertyOf(shape, name) && !requiredBy(shape).includes(name));
      return [name, this.rewrite(field, nodes, [...path, name], isOptional)];
    });
    if (entries.every(([name, field]) => field === object[name])) return object;
    return Object.fromEntries(entries.filter(([, field]) => field !== ABSENT));
  }

  /** Whether an object may be meant as this option of a union. Types decide nothing, since a rewrite may change them. */
  private fits(shape: SchemaNode, object: Record<string, unknown>): boolean {
    const required = requiredBy(shape);
    const allows = ([name, field]: [string, unknown]): boolean =>
      (field === null && !required.includes(name) && propertyOf(shape, name) !== undefined) ||
      this.shapes.of(fieldOf(shape, name)).some((option) => !constantsOf(option) || admits(option, field));
    return required.every((name) => Object.hasOwn(object, name)) && Object.entries(object).every(allows);
  }
}

/**
 * The value with each part that its schema describes rewritten, `before` and `after` the parts within it. What does not
 * change keeps its identity.
 */
export function rewriteValue(
  value: unknown,
  schema: SchemaNode,
  rewrites: { before?: Rewrite; after: Rewrite },
): unknown {
  return new Walk(schema, rewrites).rewrite(value, [schema], []);
}

/** Some servers hand over an object or a list as a string of JSON. It is decoded only where no string could stand. */
export const decodeNestedJson: Rewrite = (value, { shapes, path }) => {
  if (typeof value !== 'string' || shapes.some((shape) => admits(shape, value))) return value;
  let decoded: unknown = value;
  while (typeof decoded === 'string' && /^\s*["[{]/.test(decoded)) decoded = parseJson(decoded)?.value;
  const isWanted = typeof decoded === 'object' && shapes.some((shape) => admits(shape, decoded));
  return isWanted && !isTooDeep(decoded, MAX_DEPTH - path.length) ? decoded : value;
};

/** Whether a string here can only stand for a number. */
export function wantsNumber(text: string, { shapes }: Position): boolean {
  const isNumeric = (shape: SchemaNode): boolean => typesOf(shape).some((type) => /^(number|integer)$/.test(type));
  return shapes.some(isNumeric) && !shapes.some((shape) => admits(shape, text));
}
