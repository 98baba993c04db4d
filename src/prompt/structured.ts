import { failed, type Result } from '../core/failure.js';
import { fromJson } from '../core/from-json.js';
import { parseJson } from '../core/json.js';
import { jsonSchemaOf, validate, type Schema } from '../core/schema.js';
import { toJsonText } from '../core/text.js';
import { jsonCandidates } from './json-candidates.js';
import type { AssistantMessage } from './messages.js';
import type { ResponseFormat } from './request.js';

/** For `params.responseFormat`: what to ask a model for, so that its reply fits a schema. */
export function responseFormat<T>(
  schema: Schema<T>,
  { name = 'result', examples = [] }: { name?: string; examples?: readonly NoInfer<T>[] } = {},
): ResponseFormat {
  const format = { name, schema: jsonSchemaOf(schema) };
  return examples.length === 0 ? format : { ...format, examples: examples.map((example) => toJsonText(example)) };
}

/** The JSON in a reply, if it offers just one value. A model that was only asked for it may fence it or add prose. */
export function parseJsonReply(text: string): { value: unknown } | undefined {
  const [only = '', ...others] = jsonCandidates(text);
  return others.length === 0 ? parseJson(only) : undefined;
}

const DEFAULT_REPAIRS = 2;

/** How a reply is read. A run must go on reading as its history did. */
interface Reading {
  /** Finds the JSON in a reply that is not JSON from end to end. */
  readonly find: typeof jsonCandidates;
  readonly format: number;
}

async function readReply<T>(
  { text, truncated }: AssistantMessage,
  schema: Schema<T>,
  { find, format }: Reading,
): Promise<Result<T>> {
  if (truncated) return failed('InvalidStructuredOutput', 'The reply was cut off by the output limit');
  const [only = '', ...others] = parseJson(text) ? [text] : find(text);
  if (others.length > 0)
    return failed('InvalidStructuredOutput', `The reply has ${others.length + 1} JSON values that differ`);
  const parsed = parseJson(only);
  if (!parsed) return failed('InvalidStructuredOutput', 'The reply is not JSON');
  // Release 1 rounded long numbers, and had a date in text repaired.
  const [reader, value] = format >= 2 ? [fromJson(schema), parsed.value] : [schema, JSON.parse(only) as unknown];
  return validate(reader, value, 'InvalidStructuredOutput', 'The reply does not fit the schema');
}

/** Validates a reply, and has it written again while it is invalid and repairs are left. */
export async function readWithRepairs<T>(
  first: AssistantMessage,
  schema: Schema<T>,
  askAgain: (invalid: AssistantMessage, complaint: string) => Promise<AssistantMessage>,
  repairs: number = DEFAULT_REPAIRS,
  reading: Reading = { find: jsonCandidates, format: 2 },
): Promise<{ result: Result<T>; reply: AssistantMessage }> {
  for (let reply = first, done = 0; ; done++) {
    const result = await readReply(reply, schema, reading);
    if (result.ok || !(done < repairs)) return { result, reply };
    reply = await askAgain(reply, `${result.error.message}. Answer again with the corrected JSON and nothing else.`);
  }
}
