// A schema of any draft, or of OpenAPI, as draft 2020-12 with its references gathered in one place.
import { isRecord, type Json } from '../../core/json.js';
import { constantsOf, requiredBy, targetOf, typeOfValue, typesOf, type SchemaNode } from '../../core/schema-node.js';
import { ANNOTATIONS, holdsSchemas, mapParts, NUMERIC, without } from './keywords.js';

/** A schema whose every reference is `#/$defs/` and a name in `definitions`. */
export interface SchemaDocument {
  readonly root: SchemaNode;
  readonly definitions: ReadonlyMap<string, SchemaNode>;
}

export const DEFINITIONS = '#/$defs/';

const TYPES = ['object', 'array', 'string', 'number', 'integer', 'boolean', 'null'];
const TEXTS = ['title', 'description', 'format', 'pattern', 'contentEncoding', 'contentMediaType'];

/** Servers write null for what they leave out, and keywords of their own. A provider may refuse either. */
function isStandard(keyword: string, value: unknown): boolean {
  if (TEXTS.includes(keyword)) return typeof value === 'string';
  if (NUMERIC.includes(keyword)) {
    // These only say that a number has 53 or 64 bits, and llama.cpp's server ends its process at the latter.
    const outward = /^(exclusiveM|m)inimum$/.test(keyword) ? -Number(value) : Number(value);
    return Number.isFinite(value) && outward < Number.MAX_SAFE_INTEGER;
  }
  if (['enum', 'required', 'examples'].includes(keyword)) return Array.isArray(value);
  if (['uniqueItems', 'deprecated'].includes(keyword)) return typeof value === 'boolean';
  if (['type', 'const', 'default', 'dependentRequired'].includes(keyword)) return value !== undefined;
  return holdsSchemas(keyword, value);
}

/** Keywords that older drafts spell otherwise. */
function respelled(old: SchemaNode): SchemaNode {
  const node = { ...old };
  if (Array.isArray(old.items)) Object.assign(node, { prefixItems: old.items, items: old.additionalItems });
  if (old.example !== undefined) node.examples ??= [old.example as Json];
  for (const [bound, exclusive] of [
    ['minimum', 'exclusiveMinimum'],
    ['maximum', 'exclusiveMaximum'],
  ] as const) {
    if ((old[exclusive] as unknown) === true) Object.assign(node, { [exclusive]: old[bound], [bound]: undefined });
  }
  for (const [name, needs] of Object.entries(isRecord(old.dependencies) ? old.dependencies : {})) {
    const keyword = Array.isArray(needs) ? 'dependentRequired' : 'dependentSchemas';
    node[keyword] = { ...(node[keyword] as object), [name]: needs };
  }
  const flagged = Object.entries(old.properties ?? {}).filter(
    ([, field]) => isRecord(field) && (field.required as unknown) === true,
  );
  if (flagged.length > 0 || Array.isArray(old.required))
    node.required = [...new Set([...requiredBy(old), ...flagged.map(([name]) => name)])];
  if (node.prefixItems && (node.items as unknown) === false)
    Object.assign(node, { items: undefined, maxItems: Math.min(node.prefixItems.length, node.maxItems ?? Infinity) });
  return node;
}

/** Providers want a type, even beside constants. One that no draft knows allows anything. */
function withType(node: SchemaNode): SchemaNode {
  const given = node.type === undefined ? constantsOf(node)?.map(typeOfValue) : typesOf(node);
  const types = [...new Set(given?.map((name) => String(name).toLowerCase()))];
  if (types.length === 0 || !types.every((name) => TYPES.includes(name))) return without(node, ['type']);
  return { ...node, type: types.length === 1 ? types[0] : types };
}

function orNull(node: SchemaNode): SchemaNode {
  const notes = Object.entries(node).filter(([keyword]) => ANNOTATIONS.includes(keyword));
  return { ...Object.fromEntries(notes), anyOf: [without(node, ANNOTATIONS), { type: 'null' }] };
}

export function inCurrentDraft(original: SchemaNode): SchemaDocument {
  const names = new Map<unknown, string>();

  function nameOf(target: unknown, reference: string): string {
    let name = names.get(target);
    if (name === undefined) {
      const stem = (/[^#/]+$/.exec(reference)?.[0] ?? 'root').replace(/\W/g, '_');
      name = stem;
      for (let count = 2; [...names.values()].includes(name); count++) name = `${stem}_${count}`;
      names.set(target, name);
    }
    return name;
  }

  function convert(given: unknown): SchemaNode {
    if (!isRecord(given)) return given === false ? { not: {} } : {};
    const standard = Object.entries(respelled(given)).filter(([keyword, value]) => isStandard(keyword, value));
    const node = withType(mapParts(Object.fromEntries(standard), convert));
    const reference = given.$ref ?? given.$dynamicRef ?? given.$recursiveRef;
    // A reference that leads nowhere allows anything.
    const target = typeof reference === 'string' ? targetOf(reference, original) : undefined;
    if (target !== undefined) node.$ref = DEFINITIONS + nameOf(target, reference as string);
    return given.nullable === true ? orNull(node) : node;
  }

  const root = convert(original);
  const definitions = new Map<string, SchemaNode>();
  // This also reaches the names that are added meanwhile.
  for (const [target, name] of names) definitions.set(name, convert(target));
  return { root, definitions };
}

/** The document as one schema, with its root and each definition changed. */
export function asSchema(
  { root, definitions }: SchemaDocument,
  change: (node: SchemaNode) => SchemaNode = (node) => node,
): SchemaNode {
  const $defs = Object.fromEntries([...definitions].map(([name, node]) => [name, change(node)]));
  return { ...change(root), ...(definitions.size > 0 && { $defs }) };
}
