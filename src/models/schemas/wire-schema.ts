// A schema as a provider gets it, and the way back for the values that the model writes. What a provider cannot be told
// by keyword it is told in words, and values are validated against the original all the same.
import { isRecord, type JsonSchema } from '../../core/json.js';
import { admits, typesOf, type SchemaNode } from '../../core/schema-node.js';
import { ABSENT, decodeNestedJson, rewriteValue, type Rewrite } from '../../core/schema-walk.js';
import type { Dialect } from '../dialect.js';
import { asSchema, inCurrentDraft, type SchemaDocument } from './current-draft.js';
import { toSubset, type Subset } from './enforced-subset.js';
import { flatten } from './flatten.js';
import { toOpenApi } from './openapi-subset.js';
import { portable } from './portable.js';

/** The field that holds a value whose schema is not one object. */
const WRAPPER = 'value';
const NOT_AT_THE_ROOT = ['anyOf', 'oneOf', 'allOf', 'not', 'enum', 'const', '$ref'];
const PLAIN_NAME = /^[\w.-]{1,64}$/;

/** What a provider asks of a schema. */
export interface SchemaRules {
  /** It enforces a schema that is within this subset. */
  readonly subset?: Subset;
  readonly limits?: Dialect['schemaLimits'];
  /** `openapi`: it refuses keywords that OpenAPI lacks. `plain-names`: it refuses odd names for the root's fields. */
  readonly form?: 'openapi' | 'plain-names';
}

export interface WireSchema {
  /** Its root is an object. */
  readonly schema: JsonSchema;
  /** It is within the subset that was asked for. */
  readonly strict: boolean;
  wrap(value: unknown): unknown;
  /** What the model wrote, in the shape of the original schema. */
  restore(value: unknown): unknown;
}

function canBeRoot(node: SchemaNode, { form }: SchemaRules): boolean {
  if (typesOf(node).join() !== 'object' || NOT_AT_THE_ROOT.some((keyword) => keyword in node)) return false;
  return form !== 'plain-names' || Object.keys(node.properties ?? {}).every((name) => PLAIN_NAME.test(name));
}

/** OpenAI refuses a root without `properties`. */
function objectRoot(node: SchemaNode): SchemaNode {
  return { type: 'object', ...(!node.properties && { properties: {}, additionalProperties: true }), ...node };
}

function wrappedRoot(node: SchemaNode): SchemaNode {
  return { type: 'object', properties: { [WRAPPER]: node }, required: [WRAPPER], additionalProperties: false };
}

function unenforced(document: SchemaDocument, { form }: SchemaRules): SchemaNode {
  if (form !== 'openapi') return asSchema(document, portable);
  const definitions = new Map([...document.definitions].map(([name, node]) => [name, portable(node)]));
  return toOpenApi({ root: portable(document.root), definitions });
}

/** A null stands for "left out" only in an optional field that cannot itself be null. */
const dropNull: Rewrite = (value, { shapes, isOptional }) =>
  value === null && isOptional && !shapes.some((shape) => admits(shape, null)) ? ABSENT : value;

function fit(original: SchemaNode, rules: SchemaRules): WireSchema {
  const flat = flatten(inCurrentDraft(original));
  const isWrapped = !canBeRoot(flat.root, rules);
  const wrapped = { ...flat, root: isWrapped ? wrappedRoot(flat.root) : flat.root };
  const enforced = rules.subset && toSubset(wrapped, rules.subset, rules.limits);
  const meaning = asSchema(flat);

  function unwrap(written: unknown): unknown {
    const outer = decodeNestedJson(written, { shapes: [{ type: 'object' }], path: [], isOptional: false });
    return isRecord(outer) && Object.keys(outer).join() === WRAPPER ? outer[WRAPPER] : written;
  }

  return {
    schema: enforced ?? unenforced({ ...wrapped, root: objectRoot(wrapped.root) }, rules),
    strict: enforced !== undefined,
    wrap: (value) => (isWrapped ? { [WRAPPER]: value } : value),
    restore: (written) =>
      rewriteValue(isWrapped ? unwrap(written) : written, meaning, { before: decodeNestedJson, after: dropNull }),
  };
}

/** Every turn offers the same tools again. */
const fitted = new WeakMap<SchemaNode, Map<string, WireSchema>>();

export function wireSchema(original: SchemaNode, rules: SchemaRules = {}): WireSchema {
  const byRules = fitted.get(original) ?? new Map<string, WireSchema>();
  const key = JSON.stringify(rules);
  const wire = byRules.get(key) ?? fit(original, rules);
  fitted.set(original, byRules.set(key, wire));
  return wire;
}
