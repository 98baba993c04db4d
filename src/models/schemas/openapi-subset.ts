// A tool's parameters in the part of OpenAPI that Gemini's function declarations have. It refuses any other keyword.
import { constantsOf, propertyOf, requiredBy, typesOf, type SchemaNode } from '../../core/schema-node.js';
import type { SchemaDocument } from './current-draft.js';
import { nameIn } from './flatten.js';
import { ANNOTATIONS, inWords, mapParts, restatesFormat, SIZES, without } from './keywords.js';

const KEPT = [
  ...['type', 'title', 'description', 'default', 'anyOf', 'properties', 'required', 'items'],
  ...['minimum', 'maximum', 'pattern', ...SIZES],
];
/** References are written out until a schema has this many nodes. */
const MAX_NODES = 2_000;

/** A node has one type, so one with more becomes a union. */
function byType(node: SchemaNode): SchemaNode {
  if (!Array.isArray(node.type) || node.anyOf) return Array.isArray(node.type) ? without(node, ['type']) : node;
  const anyOf = node.type.map((type) => {
    const foreign = [...(type === 'object' ? [] : ['properties', 'required']), ...(type === 'array' ? [] : ['items'])];
    return type === 'null' ? { type } : { ...without(node, [...ANNOTATIONS, ...foreign]), type };
  });
  return { ...(node.description && { description: node.description }), anyOf };
}

function ownKeywords(given: SchemaNode): SchemaNode {
  const constants = constantsOf(given);
  const isTextEnum = given.type === 'string' && constants?.some((value) => typeof value === 'string');
  const needless = [
    ...(typeof given.additionalProperties === 'boolean' ? ['additionalProperties'] : []),
    ...(restatesFormat(given) ? ['pattern'] : []),
    ...(isTextEnum ? ['const', 'enum'] : []),
  ];
  const node = without(given, needless);
  const isKept = (keyword: string): boolean => {
    if (keyword === 'format') return node.format === 'date-time';
    if (keyword === 'required') return requiredBy(node).every((name) => propertyOf(node, name));
    return KEPT.includes(keyword);
  };
  const said = inWords(
    node,
    Object.keys(node).filter((keyword) => !isKept(keyword)),
  );
  return isTextEnum ? { ...said, enum: constants?.filter((value) => typeof value === 'string') } : said;
}

/** It takes a document whose nodes are `portable`. */
export function toOpenApi({ root, definitions }: SchemaDocument): SchemaNode {
  let nodes = 0;

  function rewrite({ $ref, ...given }: SchemaNode, within: readonly string[]): SchemaNode {
    nodes++;
    if ($ref === undefined) return mapParts(ownKeywords(byType(given)), (part) => rewrite(part, within));
    const name = nameIn($ref);
    const target = definitions.get(name) ?? {};
    if (!within.includes(name) && nodes < MAX_NODES) return rewrite({ ...target, title: name }, [...within, name]);
    const [type, other] = typesOf(target);
    const description = `Another ${name}, with the same schema`;
    return { ...(type && !other && { type }), ...(type === 'array' && !other && { items: {} }), description };
  }

  return rewrite(root, []);
}
