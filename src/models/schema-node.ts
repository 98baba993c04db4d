import { atPointer, isRecord, type Json } from '../core/json.js';

/** The keywords of JSON Schema that Polder reads. */
export interface SchemaNode {
  [keyword: string]: unknown;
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
  minLength?: number;
  maxLength?: number;
  minimum?: number;
  maximum?: number;
  exclusiveMinimum?: number;
  exclusiveMaximum?: number;
  multipleOf?: number;
}

/** What a node's `$ref` points to within its document. A reference that leads nowhere allows anything. */
export function resolveRef(node: SchemaNode, root: SchemaNode): SchemaNode {
  const seen = new Set<SchemaNode>();
  let found = node;
  while (found.$ref !== undefined && !seen.has(found)) {
    seen.add(found);
    const target = atPointer(root, found.$ref);
    found = isRecord(target) ? target : {};
  }
  return found;
}

/** The options of a union, if the node is one. */
export function optionsOf(node: SchemaNode): SchemaNode[] | undefined {
  return node.anyOf ?? node.oneOf;
}

export function typesOf(node: SchemaNode): string[] {
  return [node.type ?? (node.properties ? 'object' : [])].flat();
}
