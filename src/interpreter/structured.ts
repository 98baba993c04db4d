import { failed, type Result } from '../core/failure.js';
import { validate, type Schema } from '../core/schema.js';
import type { AssistantMessage } from '../prompt/messages.js';
import { parseJsonReply } from '../prompt/structured.js';

const DEFAULT_REPAIRS = 2;

async function readReply<T>({ text, truncated }: AssistantMessage, schema: Schema<T>): Promise<Result<T>> {
  if (truncated) return failed('InvalidStructuredOutput', 'The reply was cut off by the output limit');
  const parsed = parseJsonReply(text);
  if (!parsed) return failed('InvalidStructuredOutput', 'The reply is not JSON');
  return validate(schema, parsed.value, 'InvalidStructuredOutput', 'The reply does not fit the schema');
}

/** Validates a reply, and has it written again while it is invalid and repairs are left. */
export async function readWithRepairs<T>(
  first: AssistantMessage,
  schema: Schema<T>,
  askAgain: (invalid: AssistantMessage, complaint: string) => Promise<AssistantMessage>,
  repairs: number = DEFAULT_REPAIRS,
): Promise<{ result: Result<T>; reply: AssistantMessage }> {
  for (let reply = first, done = 0; ; done++) {
    const result = await readReply(reply, schema);
    if (result.ok || !(done < repairs)) return { result, reply };
    reply = await askAgain(reply, `${result.error.message}. Answer again with the corrected JSON and nothing else.`);
  }
}
