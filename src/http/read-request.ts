// A request's query and body, checked against its route's schemas.
import { z } from 'zod';
import { isTooDeep, MAX_DEPTH, tooDeep } from '../core/depth.js';
import { AgentError, unwrap } from '../core/failure.js';
import { formatBytes } from '../core/text.js';
import { readJsonText } from '../host/json-text.js';
import { MAX_BODY_BYTES } from './limits.js';
import { Misshapen } from './responses.js';
import type { AnyRoute } from './route.js';

const MAX_ISSUES = 10;
/** A value lies this deep in a body, as in `settle.ENTRY.result`. */
const BODY_LEVELS = 3;

function shaped(schema: z.ZodType, given: unknown, what: string): unknown {
  const { data, error } = schema.safeParse(given);
  if (!error) return data;
  const issues = error.issues.slice(0, MAX_ISSUES).map(({ path, message }) => ({ path: path as string[], message }));
  const lines = issues.map(({ path, message }) => (path.length > 0 ? `${path.join('.')}: ${message}` : message));
  throw new Misshapen(`${what} is not valid: ${lines.join('; ')}. See api/openapi.json.`, issues);
}

/** A form leaves a field empty to say nothing. Other parameters are passed over, since frameworks add their own. */
export function readQuery({ query }: AnyRoute, request: Request): unknown {
  if (!query) return undefined;
  const { searchParams } = new URL(request.url);
  const given = Object.entries<z.ZodType>(query.shape).flatMap(([name, schema]) => {
    const values = searchParams.getAll(name).filter((value) => value !== '');
    const isList = schema instanceof z.ZodOptional && schema.unwrap() instanceof z.ZodArray;
    return values.length === 0 ? [] : [[name, isList ? values : values.at(-1)]];
  });
  return shaped(query, Object.fromEntries(given), 'The query');
}

/** It counts what arrives, whatever length the request claims. */
async function textOf({ body }: Request, limit: number): Promise<string> {
  const chunks: Uint8Array[] = [];
  let bytes = 0;
  for await (const chunk of (body ?? []) as AsyncIterable<Uint8Array>) {
    bytes += chunk.length;
    if (bytes > limit)
      throw new AgentError('PayloadTooLarge', `This route takes a body of ${formatBytes(limit)} at most. Send less.`);
    chunks.push(chunk);
  }
  try {
    return new TextDecoder('utf-8', { fatal: true }).decode(Buffer.concat(chunks));
  } catch {
    throw new AgentError('InvalidInput', 'The body is not UTF-8. Send it as that.');
  }
}

export async function readBody({ body, maxBodyBytes = MAX_BODY_BYTES }: AnyRoute, request: Request): Promise<unknown> {
  if (!body) return undefined;
  // Another site's form can post text with the user's cookies, but not JSON.
  if (!/^application\/json\s*(;|$)/i.test(request.headers.get('content-type') ?? ''))
    throw new AgentError('InvalidInput', 'Send the body as application/json.');
  const read = readJsonText((await textOf(request, maxBodyBytes)) || '{}');
  if ('problem' in read) throw new AgentError('InvalidInput', `The body is not JSON: ${read.problem}.`);
  if (isTooDeep(read.value, MAX_DEPTH + BODY_LEVELS)) unwrap(tooDeep('The body'));
  return shaped(body, read.value, 'The body');
}
