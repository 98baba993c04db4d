// A schema in the subset that OpenAI or Anthropic enforces, where that leaves the model every value that it may need.
import {
  admits,
  constantsOf,
  optionsOf,
  propertyOf,
  requiredBy,
  Shapes,
  typesOf,
  type SchemaNode,
} from '../../core/schema-node.js';
import type { Dialect } from '../dialect.js';
import { asSchema, type SchemaDocument } from './current-draft.js';
import { recursiveNames } from './flatten.js';
import { BOUNDS, hasCommonFormat, inWords, mapValues, nodesIn, restatesFormat, without } from './keywords.js';
import { withSmallLimits } from './portable.js';

export type Subset = 'strict' | 'closed';

const STRUCTURE = ['type', 'enum', 'const', 'description'];
const STRICT_ONLY = [...BOUNDS, 'multipleOf', 'minItems', 'maxItems'];
const REWRITTEN = ['properties', 'required', 'additionalProperties', 'items', 'anyOf', 'oneOf', 'title'];
const INEXPRESSIBLE = ['allOf', 'not', 'if', 'patternProperties', 'propertyNames', 'prefixItems', 'dependentSchemas'];
const MAX_ENUM_VALUES = 1_000;
/** Anthropic's limits. */
const MAX_OPTIONAL_FIELDS = 24;
const MAX_UNIONS = 16;

class OutsideSubset extends Error {}

/** The keywords that the subset has, and the others as words in the description. */
function ownKeywords(given: SchemaNode, subset: Subset): SchemaNode {
  const node = without(withSmallLimits(given), [...REWRITTEN, ...(restatesFormat(given) ? ['pattern'] : [])]);
  const kept = [
    ...STRUCTURE,
    ...(subset === 'strict' ? STRICT_ONLY : []),
    ...(hasCommonFormat(node) ? ['format'] : []),
  ];
  return inWords(
    node,
    Object.keys(node).filter((keyword) => !kept.includes(keyword)),
  );
}

function orNull(node: SchemaNode): SchemaNode {
  return { ...(node.anyOf && node), anyOf: [...(node.anyOf ?? [node]), { type: 'null' }] };
}

function optionalFields(node: SchemaNode): SchemaNode[] {
  return Object.entries(node.properties ?? {}).flatMap(([name, field]) =>
    requiredBy(node).includes(name) ? [] : [field],
  );
}

/** Whether a field's constants tell which of two objects is meant. */
function areToldApart(first: SchemaNode, second: SchemaNode): boolean {
  return requiredBy(first).some((name) => {
    const [own, other] = [first, second].map((shape) => constantsOf(propertyOf(shape, name) ?? {}));
    return requiredBy(second).includes(name) && own && other && !own.some((value) => other.includes(value));
  });
}

/** In strict mode a model writes null for a field that it leaves out. Could that be taken for a null that it means? */
function confusesNullWithAbsent(nodes: readonly SchemaNode[], shapes: Shapes): boolean {
  const isNullable = (node: SchemaNode): boolean => shapes.of(node).some((shape) => admits(shape, null));
  const optional = nodes.flatMap(optionalFields);
  if (optional.some(isNullable)) return true;
  const hasLookalikes = (union: SchemaNode): boolean =>
    [{}, []].some((sample) => {
      const options = shapes.of(union).filter((shape) => admits(shape, sample));
      return options.some((one, at) => options.slice(0, at).some((other) => !areToldApart(one, other)));
    });
  const hasNullableField = nodes.some((node) => Object.values(node.properties ?? {}).some(isNullable));
  return optional.length > 0 && hasNullableField && nodes.filter(optionsOf).some(hasLookalikes);
}

function isWithinReach(document: SchemaDocument, subset: Subset): boolean {
  const nodes = [document.root, ...document.definitions.values()].flatMap((node) => nodesIn(node));
  if (subset === 'strict') {
    const enumValues = nodes.flatMap((node) => node.enum ?? []).length;
    return enumValues <= MAX_ENUM_VALUES && !confusesNullWithAbsent(nodes, new Shapes(asSchema(document)));
  }
  const unions = nodes.filter((node) => optionsOf(node) ?? Array.isArray(node.type));
  const isSmall = nodes.flatMap(optionalFields).length <= MAX_OPTIONAL_FIELDS && unions.length <= MAX_UNIONS;
  return isSmall && recursiveNames(document).size === 0;
}

/** The schema with closed objects and, if `strict`, null for what is optional. Nothing if the subset cannot say it. */
export function toSubset(
  document: SchemaDocument,
  subset: Subset,
  limits?: Dialect['schemaLimits'],
): SchemaNode | undefined {
  let propertyCount = 0;

  function closedObject(node: SchemaNode, depth: number): SchemaNode {
    const { properties = {}, required = [], additionalProperties } = node;
    const names = Object.keys(properties);
    // An object that names no field, or too few, is about the fields that it does not name.
    const needsOthers =
      names.length < Number(node.minProperties ?? 0) || !required.every((name) => names.includes(name));
    if ((additionalProperties ?? names.length === 0) || needsOthers) throw new OutsideSubset();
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
    if (!node || INEXPRESSIBLE.some((keyword) => keyword in node)) throw new OutsideSubset();
    if (constantsOf(node)?.some((value) => typeof value === 'object' && value !== null)) throw new OutsideSubset();
    const [options, types] = [optionsOf(node), typesOf(node)];
    const hasParts = node.properties ?? node.items ?? node.required;
    if ((options ?? node.$ref) && (hasParts ?? (options && node.$ref))) throw new OutsideSubset();
    if (node.$ref !== undefined) return { $ref: node.$ref };
    const own = ownKeywords(node, subset);
    if (options) return { ...without(own, ['type']), anyOf: options.map((option) => rewrite(option, depth)) };
    if (types.length === 0) throw new OutsideSubset();
    return {
      ...(types.includes('object') && closedObject(node, depth)),
      ...(types.includes('array') && { items: rewrite(node.items, depth) }),
      ...own,
    };
  }

  if (!isWithinReach(document, subset)) return undefined;
  try {
    return asSchema(document, (node) => rewrite(node, 1));
  } catch (error) {
    if (error instanceof OutsideSubset) return undefined;
    throw error;
  }
}
