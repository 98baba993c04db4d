// A schema as a provider gets it, and the way back for the values that the model writes.
import { isRecord, type JsonSchema } from '../core/json.js';
import type { Dialect } from './dialect.js';
import { optionsOf, resolveRef, typesOf, type SchemaNode } from '../core/schema-node.js';
import { toSubset, type Subset } from './schema-subset.js';

/** The field that holds a value whose schema is not one object. */
const WRAPPER = 'value';
const ROOT_DEFINITION = '#/$defs/polder_root';
/** Unions may refer to each other without a value in between. */
const MAX_UNION_DEPTH = 8;

export interface WireSchema {
  /** Its root is an object. */
  readonly schema: JsonSchema;
  /** It is within the subset that was asked for. */
  readonly strict: boolean;
  wrap(value: unknown): unknown;
  /** What the model wrote, in the shape of the original schema. */
  restore(value: unknown): unknown;
}

function wrapRoot(root: SchemaNode): SchemaNode {
  const written = JSON.stringify(root);
  const moved = written.replace(/"\$ref":"#(?!\/\$defs\/)/g, () => `"$ref":"${ROOT_DEFINITION}`);
  const { $defs, ...body } = JSON.parse(moved) as SchemaNode;
  const refersToItself = moved !== written;
  return {
    type: 'object',
    properties: { [WRAPPER]: refersToItself ? { $ref: ROOT_DEFINITION } : body },
    required: [WRAPPER],
    additionalProperties: false,
    $defs: refersToItself ? { ...$defs, polder_root: body } : $defs,
  };
}

/** The schemas, none of them a union, of which a value must fit one. */
function alternatives(given: SchemaNode, root: SchemaNode, depth = 0): SchemaNode[] {
  const node = resolveRef(given, root);
  const options = depth < MAX_UNION_DEPTH && !node.properties && optionsOf(node);
  return options ? options.flatMap((option) => alternatives(option, root, depth + 1)) : [node];
}

/** Looks at the type and at constants only, which is what tells the options of a union apart. */
function admits(given: SchemaNode, value: unknown, root: SchemaNode): boolean {
  const kind = Array.isArray(value) ? 'array' : typeof value;
  const type = value === null ? 'null' : kind;
  return alternatives(given, root).some((node) => {
    const types = typesOf(node).map((name) => (name === 'integer' ? 'number' : name));
    const allowed: unknown[] | undefined = node.const === undefined ? node.enum : [node.const];
    return (types.length === 0 || types.includes(type)) && (allowed?.includes(value) ?? true);
  });
}

function fitsObject({ properties = {}, required = [] }: SchemaNode, value: object, root: SchemaNode): boolean {
  const fits = ([name, field]: [string, unknown]): boolean =>
    name in properties && ((field === null && !required.includes(name)) || admits(properties[name] ?? {}, field, root));
  return required.every((name) => name in value) && Object.entries(value).every(fits);
}

/** Removes each null that stands for an optional field which cannot itself be null. */
function dropNulls(value: unknown, given: SchemaNode, root: SchemaNode): unknown {
  if (typeof value !== 'object' || value === null) return value;
  // Without the set, two options that lead to the same schema would double at each level.
  const candidates = [...new Set(alternatives(given, root))].filter((option) => admits(option, value, root));
  if (Array.isArray(value)) {
    const items = { anyOf: candidates.map((option) => option.items ?? {}) };
    return value.map((item, at) => dropNulls(item, candidates[0]?.prefixItems?.[at] ?? items, root));
  }
  const node = candidates.length === 1 ? candidates[0] : candidates.find((option) => fitsObject(option, value, root));
  const { properties = {}, required = [] } = node ?? {};
  return Object.fromEntries(
    Object.entries(value).flatMap(([name, field]) => {
      const property = properties[name] ?? {};
      const isAbsent = field === null && !required.includes(name) && !admits(property, null, root);
      return isAbsent ? [] : [[name, dropNulls(field, property, root)]];
    }),
  );
}

export function wireSchema(original: SchemaNode, subset?: Subset, limits?: Dialect['schemaLimits']): WireSchema {
  const isObject = original.type === 'object' && !optionsOf(original) && !original.allOf;
  const rooted = isObject ? original : wrapRoot(original);
  const narrowed = subset && toSubset(rooted, subset, limits);
  return {
    schema: narrowed ?? rooted,
    strict: narrowed !== undefined,
    wrap: (value) => (isObject ? value : { [WRAPPER]: value }),
    restore(value) {
      const isWrapped = !isObject && isRecord(value) && Object.keys(value).join() === WRAPPER;
      return dropNulls(isWrapped ? value[WRAPPER] : value, original, original);
    },
  };
}
