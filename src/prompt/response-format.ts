import { jsonSchemaOf, type Schema } from '../contracts/schema.js';
import { toJsonText } from '../contracts/text.js';
import type { ResponseFormat } from './request.js';

/** For `params.responseFormat`: what to ask a model for, so that its reply fits a schema. */
export function responseFormat<T>(
  schema: Schema<T>,
  { name = 'result', examples = [] }: { name?: string; examples?: readonly NoInfer<T>[] } = {},
): ResponseFormat {
  const format = { name, schema: jsonSchemaOf(schema) };
  return examples.length === 0 ? format : { ...format, examples: examples.map((example) => toJsonText(example)) };
}
