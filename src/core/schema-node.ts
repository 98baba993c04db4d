// Reading a JSON Schema of any draft: what its references point to, and which shapes a value may have.
import { atPointer, isRecord, type Json } from './json.js';

/** The keyword that says which JavaScript type a described value becomes. No provider sees it. */
export const NATIVE_TYPE = 'x-polder-type';

/** The keywords of JSON Schema that Polder reads. */
export interface SchemaNode {
  [keyword: string]: unknown;
  [NATIVE_TYPE]?: 'Date' | 'BigInt' | 'Set' | 'Map';
  $ref?: string;
  $defs?: Record<string, SchemaNode>;
  type?: string | string[];
  description?: string;
  const?: Json;
  enum?: Json[];
  default?: Json;
  examples?: Json[];
  anyOf?: SchemaNode[];
  oneOf?: SchemaNode[];
  allOf?: SchemaNode[];
  properties?: Record<string, SchemaNode>;
  required?: string[];
  additionalProperties?: SchemaNode | boolean;
  propertyNames?: SchemaNode;
  items?: SchemaNode;
  prefixItems?: SchemaNode[];
  minItems?: number;
  maxItems?: number;
  format?: string;
  pattern?: string;
  minLength?: number;
  maxLength?: number;
  minimum?: number;
  maximum?: number;
  exclusiveMinimum?: number;
  exclusiveMaximum?: number;
  multipleOf?: number;
}

/** Intersected unions multiply. Past this many shapes a schema is read as allowing anything. */
const MAX_COMBINATIONS = 5_000;
const ANYTHING: SchemaNode = {};

function find(within: unknown, test: (node: SchemaNode) => boolean): SchemaNode | undefined {
  if (typeof within !== 'object' || within === null) return undefined;
  if (isRecord(within) && test(within)) return within;
  for (const member of Object.values(within)) {
    const found = find(member, test);
    if (found) return found;
  }
  return undefined;
}

/** What a reference points to within its document, by a pointer, an anchor or an id. Nothing is fetched. */
export function targetOf(reference: string, root: SchemaNode): unknown {
  const [address = '', fragment = ''] = reference.split('#');
  const hasAddress = ({ $id }: SchemaNode): boolean =>
    typeof $id === 'string' && `/${$id.replace(/#$/, '')}`.endsWith(`/${address}`);
  const document = address === '' ? root : find(root, hasAddress);
  if (fragment !== '' && !fragment.startsWith('/'))
    return find(
      document,
      (node) => [node.$anchor, node.$dynamicAnchor].includes(fragment) || node.$id === `#${fragment}`,
    );
  const asWritten = atPointer(document, fragment);
  try {
    return asWritten ?? atPointer(document, decodeURIComponent(fragment));
  } catch {
    return undefined;
  }
}

/** The options of a union, if the node is one. */
export function optionsOf(node: SchemaNode): SchemaNode[] | undefined {
  return node.anyOf ?? node.oneOf;
}

/** Empty if the node allows any type. */
export function typesOf(node: SchemaNode): string[] {
  return [node.type ?? (node.properties ? 'object' : [])].flat();
}

export function typeOfValue(value: unknown): string {
  if (value === null) return 'null';
  return Array.isArray(value) ? 'array' : typeof value;
}

/** The only values that a node allows, if it lists them. */
export function constantsOf(node: SchemaNode): readonly unknown[] | undefined {
  if (node.const !== undefined) return [node.const];
  return Array.isArray(node.enum) ? node.enum : undefined;
}

export function requiredBy({ required }: SchemaNode): string[] {
  return Array.isArray(required) ? required : [];
}

export function propertyOf({ properties }: SchemaNode, name: string): SchemaNode | undefined {
  return isRecord(properties) && Object.hasOwn(properties, name) ? properties[name] : undefined;
}

/** Looks at the type and at constants only, which is what tells the options of a union apart. */
export function admits(shape: SchemaNode, value: unknown): boolean {
  if (value === null && shape.nullable === true) return true;
  const types = typesOf(shape).map((name) => (name === 'integer' ? 'number' : name));
  if (types.length > 0 && !types.includes(typeOfValue(value))) return false;
  return (typeof value === 'object' && value !== null) || (constantsOf(shape)?.includes(value) ?? true);
}

/**
 * One node for two that both apply, or nothing if no type fits both. Types, properties and items are intersected. Of any
 * other keyword that both have, the first one's stands.
 */
export function intersect(first: SchemaNode, second: SchemaNode): SchemaNode | undefined {
  const both: SchemaNode = { ...second, ...first };
  if (first.type && second.type) {
    const covers = (node: SchemaNode, type: string): boolean =>
      typesOf(node).includes(type) || (type === 'integer' && typesOf(node).includes('number'));
    const types = [...new Set([...typesOf(first), ...typesOf(second)])].filter(
      (type) => covers(first, type) && covers(second, type),
    );
    if (types.length === 0) return undefined;
    both.type = types.length === 1 ? types[0] : types;
  }
  if (first.required && second.required) both.required = [...new Set([...requiredBy(first), ...requiredBy(second)])];
  if (isRecord(first.items) && isRecord(second.items)) both.items = { allOf: [first.items, second.items] };
  if (first.properties && second.properties) {
    const names = Object.keys({ ...first.properties, ...second.properties });
    both.properties = Object.fromEntries(
      names.map((name) => {
        const parts = [first, second].map((node) => propertyOf(node, name)).filter((part) => part !== undefined);
        return [name, parts.length === 1 ? (parts[0] as SchemaNode) : { allOf: parts }];
      }),
    );
  }
  return both;
}

/** The shapes within one document. A shape is a node that is no reference, union or intersection. */
export class Shapes {
  private readonly known = new Map<unknown, readonly SchemaNode[]>();

  constructor(private readonly root: SchemaNode) {}

  /** The shapes of which a value must fit one. */
  of(node: unknown): readonly SchemaNode[] {
    if (!isRecord(node)) return node === false ? [] : [ANYTHING];
    let shapes = this.known.get(node);
    if (!shapes) {
      // An option that leads back here with no value in between adds nothing.
      this.known.set(node, []);
      shapes = this.expand(node);
      this.known.set(node, shapes);
    }
    return shapes;
  }

  ofAny(nodes: readonly unknown[]): readonly SchemaNode[] {
    return [...new Set(nodes.flatMap((node) => this.of(node)))];
  }

  private expand(node: SchemaNode): readonly SchemaNode[] {
    const { $ref, allOf, anyOf, oneOf, ...own } = node;
    const choices = [
      ...(typeof $ref === 'string' ? [this.of(targetOf($ref, this.root))] : []),
      ...(Array.isArray(allOf) ? allOf.map((part) => this.of(part)) : []),
      ...[anyOf, oneOf].flatMap((options) => (Array.isArray(options) ? [this.ofAny(options)] : [])),
    ];
    if (choices.length === 0) return [node];
    if (Object.keys(own).length > 0) choices.unshift([own]);
    return choices.reduce((shapes, others) => {
      if (shapes.length * others.length > MAX_COMBINATIONS) return [ANYTHING];
      return shapes
        .flatMap((shape) => others.map((other) => intersect(shape, other)))
        .filter((shape) => shape !== undefined);
    });
  }
}
