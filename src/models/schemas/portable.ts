// A schema for a provider that promises no subset. It may still check the schema's form, or make a grammar of it.
import { typesOf, type SchemaNode } from '../../core/schema-node.js';
import { BOUNDS, inWords, mapParts, restatesFormat, SIZES, without } from './keywords.js';
import { MAX_REPETITIONS, simplePattern } from './simple-pattern.js';

function withSimplePattern(node: SchemaNode): SchemaNode {
  if (node.pattern === undefined) return node;
  const pattern = simplePattern(node.pattern);
  if (pattern !== undefined) return { ...node, pattern };
  return restatesFormat(node) ? without(node, ['pattern']) : inWords(node, ['pattern']);
}

/** A grammar takes any intersection for an object. zod writes one for a string with two patterns. */
function withoutValueIntersection(node: SchemaNode): SchemaNode {
  const types = typesOf(node);
  return types.length > 0 && !types.includes('object') ? inWords(node, ['allOf']) : node;
}

/** OpenAI refuses a list without `items`. A grammar holds a tuple's members to `items` as well, so that allows them all. */
function withItems(node: SchemaNode): SchemaNode {
  const { prefixItems = [], items, maxItems = Infinity } = node;
  if (prefixItems.length === 0) return typesOf(node).includes('array') ? { ...node, items: items ?? {} } : node;
  const hasRest = maxItems > prefixItems.length;
  if (hasRest && !items) return { ...node, items: {} };
  const { description } = inWords({ description: node.description, laterItems: hasRest ? items : undefined }, [
    'laterItems',
  ]);
  const members = new Map(
    [...prefixItems, ...(hasRest && items ? [items] : [])].map((item) => [JSON.stringify(item), item]),
  );
  const anyOf = [...members.values()];
  return { ...node, ...(description && { description }), items: anyOf.length === 1 ? anyOf[0] : { anyOf } };
}

/** A grammar reads an empty schema as an object, and an object with an empty `properties` as one with no fields. */
function keptOpen(node: SchemaNode): SchemaNode {
  if (Object.keys(node).length === 0) return { description: 'Any JSON value' };
  const namesNoField = node.properties && Object.keys(node.properties).length === 0;
  return namesNoField ? { additionalProperties: true, ...node } : node;
}

/** A server at any address may make a grammar, also of a strict schema. */
export function withSmallLimits(node: SchemaNode): SchemaNode {
  const tooLarge = [
    ...SIZES.filter((keyword) => (node[keyword] as number) > MAX_REPETITIONS),
    ...BOUNDS.filter((keyword) => Math.abs(node[keyword] as number) >= Number.MAX_SAFE_INTEGER),
  ];
  return inWords(node, tooLarge);
}

export function portable(given: SchemaNode): SchemaNode {
  // Under these, to allow more is to refuse more.
  const {
    not,
    if: condition,
    ...rest
  } = withSmallLimits(withItems(withSimplePattern(withoutValueIntersection(given))));
  const { oneOf, ...parts } = mapParts(rest, (part) => keptOpen(portable(part)));
  // Options that now allow more may overlap.
  const union = oneOf && (parts.anyOf ? { allOf: [...(parts.allOf ?? []), { anyOf: oneOf }] } : { anyOf: oneOf });
  return { ...parts, ...union, ...(not !== undefined && { not }), ...(condition !== undefined && { if: condition }) };
}
