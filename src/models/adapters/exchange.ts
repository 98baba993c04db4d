// One HTTP exchange. The body is read here, because the SDKs end a cut stream as if it were whole,
// and take a body for what was asked, not for what it is.
import { createParser } from 'eventsource-parser';
import { isTooDeep, MAX_KEPT_DEPTH, tooDeep } from '../../core/depth.js';
import { messageOf, type ErrorCode } from '../../core/failure.js';
import { isRecord, parseJson } from '../../core/json.js';
import { shorten } from '../../core/text.js';
import type { Usage } from '../../core/usage.js';
import type { AdapterContext, AdapterRequest } from '../adapter.js';
import { ModelError } from '../gateway.js';
import { providerError, requestIdOf } from '../provider-error.js';

/** After the last event the body's end is awaited this long, so that the connection can be used again. */
const LINGER_MS = 250;

/** Puts one protocol's reply together. Either method may throw what `Failures` makes. */
export interface ReplyReader<Reply> {
  /** Takes an event of a stream, or else the whole body. Returns true if nothing follows. */
  take(data: object, isWhole: boolean): boolean;
  /** Nothing, if the reply has not ended. `isClosed` says that the stream's last event came. */
  finish(isClosed: boolean): Reply | undefined;
}

/** Makes errors that carry the response's request id. */
export class Failures {
  constructor(private readonly headers: Headers) {}

  /** An error inside a 200. */
  reported(body: unknown, usage?: Usage): ModelError {
    return providerError(body, { headers: this.headers, usage });
  }

  final(code: ErrorCode, problem: string, usage?: Usage): ModelError {
    return new ModelError(code, this.withRequestId(problem), { usage });
  }

  passing(problem: string, usage?: Usage): ModelError {
    return new ModelError('ModelFailed', this.withRequestId(problem), { retryable: true, usage });
  }

  refusal(reason: string | null | undefined, usage?: Usage): ModelError {
    return this.final('ModelRefused', reason ? `The model refused: ${reason}` : 'The model refused', usage);
  }

  filtered(usage?: Usage): ModelError {
    return this.final('ContentFiltered', "The provider's content filter stopped the reply", usage);
  }

  overflow(usage?: Usage): ModelError {
    return this.final('ContextLengthExceeded', "The reply filled the model's context. Compress the history", usage);
  }

  private withRequestId(problem: string): string {
    const id = requestIdOf(this.headers);
    return id ? `${problem} (request ${id}).` : problem.replace(/[^.!?]$/, '$&.');
  }
}

function rootCause(error: unknown): string {
  const { cause, errors } = error as Partial<AggregateError>;
  const deeper: unknown = cause ?? errors?.[0];
  return deeper ? rootCause(deeper) : messageOf(error);
}

function httpFailure(error: unknown, { endpoint }: AdapterContext): ModelError {
  const { status, headers, error: body } = error as { status?: number; headers?: Headers; error?: unknown };
  if (status !== undefined) return providerError(body ?? messageOf(error).replace(/^\d+ /, ''), { status, headers });
  const problem = `${new URL(endpoint.baseUrl).host} cannot be reached: ${rootCause(error)}. Check the base URL and the network.`;
  return new ModelError('ModelFailed', problem, { retryable: true });
}

function jsonIn(text: string, failures: Failures): unknown {
  const value = parseJson(text)?.value;
  if (!isTooDeep(value, MAX_KEPT_DEPTH)) return value;
  const { code, message } = tooDeep('The reply').error;
  throw failures.final(code, message.slice(0, -1));
}

/** Gives the reader each event of a stream. Returns the body instead if it has no events. */
async function readEvents(
  response: Response,
  reader: ReplyReader<unknown>,
  failures: Failures,
  { signal, onProgress }: AdapterContext,
): Promise<{ body?: string; isClosed: boolean }> {
  const bytes = (response.body as ReadableStream<Uint8Array> | null)?.getReader();
  if (!bytes) return { isClosed: false };
  const close = (): void => void bytes.cancel().catch(() => undefined);
  let body: string | undefined = '';
  let linger: NodeJS.Timeout | undefined;
  const parser = createParser({
    onEvent({ data, event }) {
      body = undefined;
      if (linger || !data.trim()) return;
      const value = jsonIn(data, failures);
      if (event === 'error' && !isRecord(value)) throw failures.reported(value ?? data);
      const isLast = data.startsWith('[DONE]');
      if (!isLast && value === undefined) throw failures.passing('The stream was cut off inside an event');
      const typed = isRecord(value) && event ? { type: event, ...value } : value;
      if (isLast || (typed instanceof Object && reader.take(typed, false))) linger = setTimeout(close, LINGER_MS);
    },
  });
  const decoder = new TextDecoder();
  signal.addEventListener('abort', close);
  try {
    for (;;) {
      const chunk = await bytes.read().catch((error: unknown) => {
        if (!linger) throw failures.passing(`The connection broke during the reply: ${rootCause(error)}`);
      });
      if (!chunk || chunk.done) break;
      onProgress();
      const text = decoder.decode(chunk.value, { stream: true });
      if (body !== undefined) body += text;
      parser.feed(text);
    }
    signal.throwIfAborted();
    // A last event may lack its blank line.
    parser.feed('\n\n');
    return { body: body?.trim(), isClosed: linger !== undefined };
  } finally {
    clearTimeout(linger);
    signal.removeEventListener('abort', close);
    close();
  }
}

/** Awaits an SDK's request, and reads the stream or the JSON that comes back. */
export async function exchange<Reply>(
  sent: { asResponse(): Promise<Response> },
  createReader: (failures: Failures) => ReplyReader<Reply>,
  context: AdapterContext,
): Promise<Reply> {
  const response = await sent.asResponse().catch((error: unknown) => {
    throw httpFailure(error, context);
  });
  context.onProgress();
  const failures = new Failures(response.headers);
  const reader = createReader(failures);
  const { body, isClosed } = await readEvents(response, reader, failures, context);
  if (body) {
    const value = jsonIn(body, failures);
    if (value instanceof Object) reader.take(value, true);
    else if (body.startsWith('<'))
      throw failures.passing(
        `A web page came in place of a reply. Check the base URL. It is titled "${titleOf(body)}"`,
      );
  }
  const reply = reader.finish(isClosed);
  if (!reply) throw failures.passing('The reply was cut off before its end');
  return reply;
}

function titleOf(page: string): string {
  return shorten(/<title>([^<]*)/i.exec(page)?.[1]?.trim() ?? '', 1000);
}

/** Lists to which `providerOptions` adds, so that a hosted tool stands beside the agent's own. */
const ADDED_TO = ['tools', 'include'];

/** The body with the request's `providerOptions`. An object is merged into one of the same name. */
export function withProviderOptions<Body extends object>(
  body: Body,
  { params }: AdapterRequest,
  { endpoint }: AdapterContext,
): Body {
  const options = Object.entries(params.providerOptions?.[endpoint.prefix] ?? {}).map(
    ([name, value]): [string, unknown] => {
      const own: unknown = body[name as keyof Body];
      if (ADDED_TO.includes(name) && Array.isArray(own) && Array.isArray(value))
        return [name, [...new Set<unknown>([own, value].flat())]];
      return [name, isRecord(own) && isRecord(value) ? { ...own, ...value } : value];
    },
  );
  return { ...body, ...Object.fromEntries(options) };
}

/** A usage from counts that a provider may have left out. Details that are zero are not stored. */
export function usageOf(counts: { [Field in keyof Usage]?: number | null }): Usage {
  const known = Object.entries(counts).filter(([, count]) => typeof count === 'number' && count > 0);
  return { inputTokens: 0, outputTokens: 0, ...Object.fromEntries(known) };
}
