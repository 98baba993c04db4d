import { isRecord, type Json } from '../../core/json.js';

/** Arguments as their JSON Schema reads them: with its defaults, and without the properties that it does not declare. */
export function declaredPart(value: Json, schema: unknown): Json {
  if (!isRecord(schema)) return value;
  if (Array.isArray(value)) return value.map((item: Json) => declaredPart(item, schema.items));
  const { properties, additionalProperties, patternProperties } = schema;
  if (!isRecord(value) || !isRecord(properties)) return value;

  const declared = Object.entries(properties).flatMap(([name, property]) => {
    if (Object.hasOwn(value, name)) return [[name, declaredPart(value[name] as Json, property)]];
    return isRecord(property) && 'default' in property ? [[name, property.default]] : [];
  });
  const others = additionalProperties || patternProperties ? value : {};
  return { ...others, ...(Object.fromEntries(declared) as Record<string, Json>) };
}
