// References written out and intersections merged, where that changes nothing. Few providers follow either.
import { isDeepStrictEqual } from 'node:util';
import { intersect, type SchemaNode } from '../../core/schema-node.js';
import { DEFINITIONS, type SchemaDocument } from './current-draft.js';
import { ANNOTATIONS, mapParts, nodesIn, without } from './keywords.js';

/** Written out, a schema may have this many nodes, or this many times as many as it had. */
const ALWAYS_AFFORDABLE = 200;
const MAX_GROWTH = 4;

const MERGED_BY_INTERSECT = [...ANNOTATIONS, 'type', 'properties', 'required'];
/** Each of the first keywords means something else beside one of the second. */
const ENTANGLED: readonly [RegExp, RegExp][] = [
  [/^additionalProperties$/, /^(p|patternP)roperties$/],
  [/^items$/, /^prefixItems$/],
  [/^(if|then|else)$/, /^(if|then|else)$/],
  [/contains$/i, /contains$/i],
  [/^unevaluated/, /./],
];

export function nameIn(reference: string): string {
  return reference.slice(DEFINITIONS.length);
}

function referencesIn(node: SchemaNode): string[] {
  return nodesIn(node).flatMap(({ $ref }) => ($ref === undefined ? [] : nameIn($ref)));
}

/** The names that a node leads to, through any number of references. */
function reachedFrom(node: SchemaNode, referencesOf: (name: string) => readonly string[]): Set<string> {
  const reached = new Set(referencesIn(node));
  for (const name of reached) for (const next of referencesOf(name)) reached.add(next);
  return reached;
}

export function recursiveNames({ definitions }: SchemaDocument): Set<string> {
  const references = new Map([...definitions].map(([name, node]) => [name, referencesIn(node)]));
  const referencesOf = (name: string): string[] => references.get(name) ?? [];
  return new Set([...definitions].flatMap(([name, node]) => (reachedFrom(node, referencesOf).has(name) ? name : [])));
}

function canMerge(first: SchemaNode, second: SchemaNode): boolean {
  const clash = (one: SchemaNode, other: SchemaNode): boolean => {
    const others = Object.keys(without(other, ANNOTATIONS));
    return Object.keys(one).some((keyword) => {
      const differs = keyword in other && !isDeepStrictEqual(one[keyword], other[keyword]);
      if (differs && !MERGED_BY_INTERSECT.includes(keyword)) return true;
      return ENTANGLED.some(([own, beside]) => own.test(keyword) && others.some((name) => beside.test(name)));
    });
  };
  return !clash(first, second) && !clash(second, first);
}

/** The node with those parts of its `allOf` merged into it that can be. */
function merged({ allOf = [], ...own }: SchemaNode): SchemaNode {
  let node: SchemaNode = own;
  const apart: SchemaNode[] = [];
  for (const part of allOf) {
    const both = !part.allOf && canMerge(node, part) && intersect(node, part);
    if (both) node = mapParts(both, merged);
    else apart.push(part);
  }
  return apart.length === 0 ? node : { ...node, allOf: apart };
}

/** A few references can stand for very many nodes. */
function isAffordable({ root, definitions }: SchemaDocument, kept: ReadonlySet<string>): boolean {
  const sizes = new Map<string, number>();
  const sizeOf = (node: SchemaNode = {}): number =>
    referencesIn(node).reduce((sum, name) => {
      if (!sizes.has(name)) sizes.set(name, kept.has(name) ? 0 : sizeOf(definitions.get(name)));
      return sum + (sizes.get(name) ?? 0);
    }, nodesIn(node).length);
  const before = [root, ...definitions.values()].flatMap((node) => nodesIn(node)).length;
  const after = [...kept].reduce((sum, name) => sum + sizeOf(definitions.get(name)), sizeOf(root));
  return after <= Math.max(ALWAYS_AFFORDABLE, MAX_GROWTH * before);
}

export function flatten(document: SchemaDocument): SchemaDocument {
  const { definitions } = document;
  const recursive = recursiveNames(document);
  const kept = isAffordable(document, recursive) ? recursive : new Set(definitions.keys());

  /** Providers want to see the root's type, so its own reference is written out in any case. */
  function flat(given: SchemaNode = {}, isRoot = false): SchemaNode {
    const { $ref, ...node } = mapParts(given, (part) => flat(part));
    if ($ref === undefined) return merged(node);
    if (kept.has(nameIn($ref)) && !isRoot) return merged({ ...node, $ref });
    return merged({ ...node, allOf: [flat(definitions.get(nameIn($ref))), ...(node.allOf ?? [])] });
  }

  const root = flat(document.root, true);
  const flattened = new Map([...kept].map((name) => [name, flat(definitions.get(name))]));
  const used = reachedFrom(root, (name) => referencesIn(flattened.get(name) ?? {}));
  return { root, definitions: new Map([...flattened].filter(([name]) => used.has(name))) };
}
