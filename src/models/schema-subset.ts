// JSON Schema rewritten for the subsets that providers enforce. Values are still validated against the original.
import { isRecord } from '../core/json.js';
import type { Dialect } from './dialect.js';
import { optionsOf, typesOf, type SchemaNode } from '../core/schema-node.js';

export type Subset = 'strict' | 'closed';

const STRUCTURE = ['type', 'enum', 'const'];
const BOUNDS = ['minimum', 'maximum', 'exclusiveMinimum', 'exclusiveMaximum', 'multipleOf', 'minItems', 'maxItems'];
const HINTS = ['minLength', 'maxLength', 'pattern', 'format', 'uniqueItems', 'default'];
const FORMATS = ['date-time', 'time', 'date', 'duration', 'email', 'hostname', 'ipv4', 'ipv6', 'uuid'];
const INEXPRESSIBLE = ['allOf', 'not', 'if', 'patternProperties', 'propertyNames', 'prefixItems'];

class OutsideSubset extends Error {}

/** The keywords that the subset has, and the others as words in the description. */
function ownKeywords(node: SchemaNode, subset: Subset): SchemaNode {
  const kept = [...STRUCTURE, ...(subset === 'strict' ? BOUNDS : [])];
  if (FORMATS.includes(node.format ?? '')) kept.push('format');
  const says = (keyword: string): boolean =>
    node[keyword] !== undefined &&
    Math.abs(node[keyword] as number) !== Number.MAX_SAFE_INTEGER &&
    !(keyword === 'pattern' && kept.includes('format'));
  const hints = [...BOUNDS, ...HINTS].filter((keyword) => !kept.includes(keyword) && says(keyword));
  const description = [node.description, ...hints.map((keyword) => `(${keyword}: ${JSON.stringify(node[keyword])})`)]
    .filter(Boolean)
    .join(' ');
  return {
    ...Object.fromEntries(kept.filter(says).map((keyword) => [keyword, node[keyword]])),
    ...(description && { description }),
  };
}

function orNull(node: SchemaNode): SchemaNode {
  const options = node.anyOf ?? [node];
  if (options.some((option) => typesOf(option).includes('null'))) return node;
  return { ...(node.anyOf && node), anyOf: [...options, { type: 'null' }] };
}

function mapValues(
  nodes: Record<string, SchemaNode>,
  change: (node: SchemaNode, name: string) => SchemaNode,
): Record<string, SchemaNode> {
  return Object.fromEntries(Object.entries(nodes).map(([name, node]) => [name, change(node, name)]));
}

function isRecursive(root: SchemaNode, node: SchemaNode = root, within: readonly string[] = []): boolean {
  const references = JSON.stringify({ ...node, $defs: undefined }).matchAll(/"\$ref":"#(?:\/\$defs\/([^"]+))?"/g);
  return [...new Set([...references].map(([, name]) => name))].some(
    (name) => !name || within.includes(name) || isRecursive(root, root.$defs?.[name] ?? {}, [...within, name]),
  );
}

/** The schema with closed objects and, if `strict`, null for what is optional. Nothing if the subset cannot say it. */
export function toSubset(root: SchemaNode, subset: Subset, limits?: Dialect['schemaLimits']): SchemaNode | undefined {
  let propertyCount = 0;

  function closedObject({ properties, required = [], additionalProperties }: SchemaNode, depth: number): SchemaNode {
    if (!properties || additionalProperties) throw new OutsideSubset();
    const names = Object.keys(properties);
    propertyCount += names.length;
    if (limits && (depth > limits.depth || propertyCount > limits.properties)) throw new OutsideSubset();
    return {
      type: 'object',
      properties: mapValues(properties, (property, name) => {
        const rewritten = rewrite(property, depth + 1);
        return subset === 'strict' && !required.includes(name) ? orNull(rewritten) : rewritten;
      }),
      required: subset === 'strict' ? names : required,
      additionalProperties: false,
    };
  }

  function rewrite(node: SchemaNode | undefined, depth: number): SchemaNode {
    if (!isRecord(node) || INEXPRESSIBLE.some((keyword) => keyword in node)) throw new OutsideSubset();
    if (node.$ref !== undefined) {
      if (!/^#(\/\$defs\/[^/]+)?$/.test(node.$ref)) throw new OutsideSubset();
      return { $ref: node.$ref };
    }
    const own = ownKeywords(node, subset);
    const [options, types] = [optionsOf(node), typesOf(node)];
    if (options && !node.properties) return { ...own, anyOf: options.map((option) => rewrite(option, depth)) };
    if (options || types.length === 0) throw new OutsideSubset();
    return {
      ...(types.includes('object') && closedObject(node, depth)),
      ...(types.includes('array') && { items: rewrite(node.items, depth) }),
      ...own,
    };
  }

  if (subset === 'closed' && isRecursive(root)) return undefined;
  try {
    return { ...rewrite(root, 1), ...(root.$defs && { $defs: mapValues(root.$defs, (node) => rewrite(node, 1)) }) };
  } catch (error) {
    if (error instanceof OutsideSubset) return undefined;
    throw error;
  }
}
