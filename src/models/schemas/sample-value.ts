// A value made up from a JSON Schema, for the demo.
import { isRecord, type Json, type JsonSchema } from '../../core/json.js';
import { NATIVE_TYPE, Shapes, typesOf, type SchemaNode } from '../../core/schema-node.js';

/** From here on a value is as small as its schema allows, so that recursion ends. */
const FULL_DEPTH = 4;
const MAX_DEPTH = 24;

const FORMATS: Record<string, string> = {
  email: 'demo@example.com',
  uri: 'https://example.com/demo',
  hostname: 'example.com',
  uuid: '00000000-0000-4000-8000-000000000000',
  date: '2030-01-01',
  time: '12:00:00',
  'date-time': '2030-01-01T12:00:00Z',
  duration: 'P1D',
  ipv4: '192.0.2.1',
  ipv6: '2001:db8::1',
};

function sampleString({ format = '', minLength = 0, maxLength }: SchemaNode, name: string): string {
  return FORMATS[format] ?? `demo ${name}`.trim().padEnd(minLength, '.').slice(0, maxLength).toWellFormed();
}

function sampleNumber(node: SchemaNode, whole: boolean): number {
  const { minimum = -Infinity, maximum = Infinity, exclusiveMinimum = -Infinity, exclusiveMaximum = Infinity } = node;
  const step = node.multipleOf ?? 1;
  const [low, high] = [Math.max(minimum, exclusiveMinimum), Math.min(maximum, exclusiveMaximum)];
  const near = [step, low, low + step, high - step].map((value) => Math.ceil(value / step) * step);
  const fits = (value: number): boolean =>
    value >= minimum && value <= maximum && value > exclusiveMinimum && value < exclusiveMaximum;
  return [...near, ...(whole ? [] : [(low + high) / 2])].find(fits) ?? step;
}

function sample(given: SchemaNode, shapes: Shapes, name: string, depth: number): Json {
  if (depth > MAX_DEPTH) return null;
  const options = shapes.of(given);
  const leaf = options.find((option) => !typesOf(option).some((type) => /object|array/.test(type)));
  const node = (depth >= FULL_DEPTH ? (leaf ?? options[depth % options.length]) : options[0]) ?? {};
  const inner = (child: SchemaNode, childName: string): Json => sample(child, shapes, childName, depth + 1);
  const stated = [node.const, node.examples?.[0], node.default, node.enum?.[0]].find((value) => value !== undefined);
  if (stated !== undefined) return stated;
  if (node[NATIVE_TYPE] === 'BigInt') return '1';
  const [type] = typesOf(node);
  switch (type) {
    case 'object':
      return Object.fromEntries(
        (node.required ?? []).map((key) => {
          const other = isRecord(node.additionalProperties) ? node.additionalProperties : {};
          return [key, inner(node.properties?.[key] ?? other, key)];
        }),
      );
    case 'array': {
      const wanted = Math.max(node.minItems ?? 0, node.prefixItems?.length ?? (depth < FULL_DEPTH ? 1 : 0));
      const length = Math.min(wanted, node.maxItems ?? wanted);
      return Array.from({ length }, (_, at) => inner(node.prefixItems?.[at] ?? node.items ?? {}, `${name} ${at + 1}`));
    }
    case 'number':
    case 'integer':
      return sampleNumber(node, type === 'integer');
    case 'boolean':
      // A loop that asks "is it good now?" ends, and a check for harm passes.
      return !/harm|flag|unsafe|block|refus|error|fail|retry|again|more|need/i.test(name);
    case 'null':
      return null;
    default:
      return sampleString(node, name);
  }
}

/** A value that fits the schema, unless that takes a pattern or a check written in code. */
export function sampleValue(schema: JsonSchema): Json {
  return sample(schema, new Shapes(schema), '', 0);
}
