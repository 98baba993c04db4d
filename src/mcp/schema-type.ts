// A JSON Schema as a TypeScript type. What a type cannot say is left to validation, and becomes wider.
import { atPointer, isRecord } from '../core/json.js';
import { docComment, indented, memberName, oneLineJson } from './source-text.js';

type SchemaObject = Readonly<Record<string, unknown>>;

/** References are written out in place, so a few can stand for very many. */
const MAX_SCHEMAS = 2_000;
const MAX_DEPTH = 40;

function listOf(value: unknown): unknown[] | undefined {
  return Array.isArray(value) ? value : undefined;
}

function union(types: readonly string[]): string {
  const distinct = [...new Set(types)];
  return distinct.includes('unknown') ? 'unknown' : distinct.join(' | ') || 'never';
}

function intersection(types: readonly string[]): string {
  const known = [...new Set(types)].filter((type) => type !== 'unknown');
  return known.length > 1 ? known.map((type) => `(${type})`).join(' & ') : (known[0] ?? 'unknown');
}

function constantType(value: unknown): string {
  return typeof value === 'object' && value !== null ? 'unknown' : oneLineJson(value);
}

class TypeWriter {
  private written = 0;
  private readonly enclosing = new Set<unknown>();

  constructor(private readonly root: unknown) {}

  typeOf(schema: unknown): string {
    if (schema === false) return 'never';
    if (!isRecord(schema) || this.enclosing.has(schema)) return 'unknown';
    this.written++;
    if (this.written > MAX_SCHEMAS || this.enclosing.size > MAX_DEPTH) return 'unknown';
    this.enclosing.add(schema);
    const each = (schemas: unknown): string[] | undefined => listOf(schemas)?.map((one) => this.typeOf(one));
    const type = intersection([
      this.ownType(schema),
      this.typeOf(this.referenced(schema.$ref)),
      ...(each(schema.allOf) ?? []),
      union(each(schema.anyOf) ?? ['unknown']),
      union(each(schema.oneOf) ?? ['unknown']),
    ]);
    this.enclosing.delete(schema);
    return schema.nullable === true ? union([type, 'null']) : type;
  }

  /** Only within the document: nothing is fetched. */
  private referenced(reference: unknown): unknown {
    const isLocal = typeof reference === 'string' && /^#(\/|$)/.test(reference);
    return isLocal ? atPointer(this.root, reference) : undefined;
  }

  private ownType(schema: SchemaObject): string {
    const constants = 'const' in schema ? [schema.const] : listOf(schema.enum);
    if (constants) return union(constants.map(constantType));
    const impliedByItems = schema.items ? 'array' : undefined;
    const implied = schema.properties ? 'object' : impliedByItems;
    return union((listOf(schema.type) ?? [schema.type ?? implied]).map((name) => this.namedType(name, schema)));
  }

  private namedType(name: unknown, schema: SchemaObject): string {
    if (name === 'string' || name === 'number' || name === 'boolean' || name === 'null') return name;
    if (name === 'integer') return 'number';
    if (name === 'array') return this.arrayType(schema);
    return name === 'object' ? this.objectType(schema) : 'unknown';
  }

  private arrayType({ items, prefixItems, additionalItems, minItems, maxItems }: SchemaObject): string {
    const first = listOf(prefixItems) ?? listOf(items);
    const rest = this.typeOf(listOf(items) ? additionalItems : items);
    if (!first) return `ReadonlyArray<${rest}>`;
    const members = first.map((item, index) => {
      const type = this.typeOf(item);
      return index < Number(minItems ?? 0) ? type : `(${type})?`;
    });
    const isClosed = rest === 'never' || maxItems === first.length;
    return `readonly [${[...members, ...(isClosed ? [] : [`...Array<${rest}>`])].join(', ')}]`;
  }

  private objectType({ properties, required, additionalProperties, patternProperties }: SchemaObject): string {
    const members = Object.entries(isRecord(properties) ? properties : {}).flatMap(([name, member]) => [
      ...docComment(isRecord(member) ? member.description : undefined),
      `${memberName(name)}${listOf(required)?.includes(name) ? '' : '?'}: ${this.typeOf(member)};`,
    ]);
    if (members.length === 0)
      return `Record<string, ${patternProperties ? 'unknown' : this.typeOf(additionalProperties)}>`;
    // Where a schema says nothing of other members, a mistyped name should still be a compile error.
    if (additionalProperties || patternProperties) members.push('[name: string]: unknown;');
    return `{\n${indented(members)}\n}`;
  }
}

export function schemaType(schema: unknown): string {
  return new TypeWriter(schema).typeOf(schema);
}
