// The keywords of draft 2020-12, by what they hold.
import { isRecord } from '../../core/json.js';
import type { SchemaNode } from '../../core/schema-node.js';

const ONE_SCHEMA = [
  ...['items', 'contains', 'unevaluatedItems', 'additionalProperties', 'propertyNames', 'unevaluatedProperties'],
  ...['not', 'if', 'then', 'else'],
];
const LIST_OF_SCHEMAS = ['prefixItems', 'allOf', 'anyOf', 'oneOf'];
const SCHEMAS_BY_NAME = ['properties', 'patternProperties', 'dependentSchemas'];

export const ANNOTATIONS: readonly string[] = ['title', 'description', 'default', 'examples', 'deprecated'];
export const BOUNDS: readonly string[] = ['minimum', 'maximum', 'exclusiveMinimum', 'exclusiveMaximum'];
export const SIZES: readonly string[] = ['minLength', 'maxLength', 'minItems', 'maxItems'];
export const NUMERIC: readonly string[] = [
  ...[...BOUNDS, ...SIZES],
  ...['multipleOf', 'minProperties', 'maxProperties', 'minContains', 'maxContains'],
];

/** The formats that OpenAI and Anthropic both enforce. */
const COMMON_FORMATS = ['date-time', 'time', 'date', 'duration', 'email', 'hostname', 'ipv4', 'ipv6', 'uuid'];
const LONGEST_OWN_PATTERN = 60;

export function hasCommonFormat({ format = '' }: SchemaNode): boolean {
  return COMMON_FORMATS.includes(format);
}

/** zod spells each format out as a long pattern, which tells a model nothing more. */
export function restatesFormat(node: SchemaNode): boolean {
  return hasCommonFormat(node) && (node.pattern?.length ?? 0) > LONGEST_OWN_PATTERN;
}

export function mapValues<A, B>(record: Record<string, A>, change: (value: A, name: string) => B): Record<string, B> {
  return Object.fromEntries(Object.entries(record).map(([name, value]) => [name, change(value, name)]));
}

export function holdsSchemas(keyword: string, value: unknown): boolean {
  if (LIST_OF_SCHEMAS.includes(keyword)) return Array.isArray(value) && value.length > 0;
  if (SCHEMAS_BY_NAME.includes(keyword)) return isRecord(value);
  return ONE_SCHEMA.includes(keyword) && (isRecord(value) || typeof value === 'boolean');
}

/** The node with each schema directly inside it changed. `additionalProperties` may stay `true` or `false`. */
export function mapParts(node: SchemaNode, change: (part: SchemaNode) => SchemaNode): SchemaNode {
  return mapValues(node, (value, keyword) => {
    if (!holdsSchemas(keyword, value) || (keyword === 'additionalProperties' && !isRecord(value))) return value;
    if (Array.isArray(value)) return (value as SchemaNode[]).map((part) => change(part));
    if (!SCHEMAS_BY_NAME.includes(keyword)) return change(value as SchemaNode);
    return mapValues(value as Record<string, SchemaNode>, (part) => change(part));
  });
}

/** The node and every schema within it. References are not followed. */
export function nodesIn(node: SchemaNode, found: SchemaNode[] = []): SchemaNode[] {
  found.push(node);
  mapParts(node, (part) => (nodesIn(part, found), part));
  return found;
}

export function without(node: SchemaNode, keywords: readonly string[]): SchemaNode {
  return Object.fromEntries(Object.entries(node).filter(([keyword]) => !keywords.includes(keyword)));
}

/** The node with these keywords moved into its description, where a model reads them and no provider can refuse them. */
export function inWords(node: SchemaNode, keywords: readonly string[]): SchemaNode {
  const said = keywords.filter((keyword) => node[keyword] !== undefined);
  if (said.length === 0) return node;
  const hints = said.map((keyword) => `(${keyword}: ${JSON.stringify(node[keyword])})`);
  return { ...without(node, said), description: [node.description, ...hints].filter(Boolean).join(' ') };
}
