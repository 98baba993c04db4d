import { parseJson } from '../core/json.js';
import { jsonSchemaOf, type Schema } from '../core/schema.js';
import { toJsonText } from '../core/text.js';
import type { ResponseFormat } from './request.js';

/** For `params.responseFormat`: what to ask a model for, so that its reply fits a schema. */
export function responseFormat<T>(
  schema: Schema<T>,
  { name = 'result', examples = [] }: { name?: string; examples?: readonly NoInfer<T>[] } = {},
): ResponseFormat {
  const format = { name, schema: jsonSchemaOf(schema) };
  return examples.length === 0 ? format : { ...format, examples: examples.map((example) => toJsonText(example)) };
}

/** The JSON in a reply, if it has any. A model that was only asked for it may fence it or add prose. */
export function parseJsonReply(text: string): { value: unknown } | undefined {
  const start = text.search(/[[{]/);
  const end = Math.max(text.lastIndexOf('}'), text.lastIndexOf(']'));
  const fenced = /```(?:json)?([\s\S]*)```/i.exec(text)?.[1];
  return parseJson(text) ?? parseJson(fenced ?? '') ?? parseJson(start < 0 ? '' : text.slice(start, end + 1));
}
