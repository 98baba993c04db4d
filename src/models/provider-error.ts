// The one place that decides what a provider's error means, and whether to try again.
import type { ErrorCode } from '../core/failure.js';
import { isRecord } from '../core/json.js';
import type { Usage } from '../core/usage.js';
import { ModelError } from './gateway.js';
import { isOverflow } from './overflow.js';

/** A wait longer than this is an exhausted quota by another name. */
const LONGEST_WAIT_MS = 24 * 3_600_000;

const UNIT_MS: Record<string, number> = { s: 1000, m: 60_000, h: 3_600_000 };

const EXHAUSTED =
  /insufficient_quota|credit_balance_exhausted|spend_limit_(exceeded|reached)|usage_limit_exceeded|billing_/;
const FILTERED = [
  /content_filter|content_policy|ResponsibleAIPolicyViolation|Content Exists Risk|PROHIBITED_CONTENT/i,
  /requires moderation|content filtering policy|violat\w+ (our |the )?(usage|content) (polic|guideline)/i,
  /(was|been) flagged|safety (system|reasons)|blocked by .{0,20}(guardrail|safety|content)/i,
];
/** Codes of a policy block, whatever its status and its words. */
const BLOCKED = /_policy\b|(policy|safety)_violation|invalid_prompt|moderation_blocked|data_inspection_failed/i;
const BUSY = /rate.?limit|overloaded|too.many.(requests|tokens)|throttl/i;
/** Local servers answer 500 to what the model or its template cannot take. */
const FUTILE = /(is|are) not supported|does not support|jinja|raise_exception|must alternate/i;
/** The kinds of error that would have had a 4xx status, had the stream not begun. */
const CALLERS_FAULT = /invalid|authentication|permission|not_found|too_large|unsupported|bad_?request/i;

/** An error that the provider itself reported. */
export class ProviderError extends ModelError {
  /** The provider will not take the request as it is, and may take it in another form. */
  readonly isRefusal: boolean;
  /** A rate limit or an overload, which is worth a longer wait. */
  readonly isBusy: boolean;

  constructor(
    code: ErrorCode,
    message: string,
    options: ConstructorParameters<typeof ModelError>[2] & { isRefusal?: boolean; isBusy?: boolean },
  ) {
    super(code, message, options);
    this.isRefusal = options.isRefusal ?? false;
    this.isBusy = options.isBusy ?? false;
  }
}

/** What came with an error's body. An error inside a 200 has no status. */
export interface Answer {
  status?: number;
  headers?: Headers;
  usage?: Usage;
}

function texts(...values: unknown[]): string[] {
  return values.filter((value): value is string => typeof value === 'string' && value !== '');
}

function record(value: unknown): Record<string, unknown> {
  return isRecord(value) ? value : {};
}

/** A rate limit inside a stream has no headers, and says "try again in 1m6.5s" or "retry after 20 seconds". */
function waitIn(message: string): number {
  const [, span = ''] = /(?:try again|retry) (?:in|after) ((?:[\d.]+ ?[a-z]+)+)/i.exec(message) ?? [];
  const parts = [...span.toLowerCase().matchAll(/([\d.]+) ?(ms|mil|[smh])/g)];
  return parts.reduce((sum, [, count, unit = '']) => sum + Number(count) * (UNIT_MS[unit] ?? 1), 0);
}

function retryAfterMs(headers: Headers | undefined, details: unknown, message: string): number | undefined {
  const retryAfter = headers?.get('retry-after') ?? '';
  const retryInfo = [details].flat().flatMap((detail) => texts(record(detail).retryDelay));
  const waits = [
    Number(headers?.get('retry-after-ms')),
    Number.isNaN(Number(retryAfter)) ? Date.parse(retryAfter) - Date.now() : Number(retryAfter) * 1000,
    parseFloat(retryInfo[0] ?? '') * 1000,
    waitIn(message),
  ];
  // Azure sends a wait of 0 ms beside one of a second.
  const wait = waits.find((milliseconds) => milliseconds > 0);
  return wait && Math.ceil(wait);
}

function isWorthRetrying({ status, headers }: Answer, kinds: string, wait: number | undefined): boolean {
  if (EXHAUSTED.test(kinds) || status === 400 || status === 401 || (wait ?? 0) > LONGEST_WAIT_MS) return false;
  const advice = headers?.get('x-should-retry');
  if (advice) return advice === 'true';
  if (status === undefined) return !CALLERS_FAULT.test(kinds);
  return status >= 500 || [408, 409, 429].includes(status) || (status === 402 && wait !== undefined);
}

function codeFor(kinds: string, message: string, status: number | undefined): ErrorCode {
  const description = `${kinds} ${message}`;
  // A block comes first, since an overflow goes to the fallbacks.
  if (BLOCKED.test(kinds) || FILTERED.some((wording) => wording.test(description))) return 'ContentFiltered';
  return isOverflow(description, status) ? 'ContextLengthExceeded' : 'ModelFailed';
}

function remedy(code: ErrorCode, status: number | undefined): string {
  if (code === 'ContextLengthExceeded') return ' Compress the history, or use a model with a larger context.';
  if (status === 401) return " Check the provider's key.";
  return status === 404 ? " Check the model's name and the base URL." : '';
}

export function requestIdOf(headers: Headers | undefined): string | undefined {
  const names = ['x-request-id', 'request-id', 'apim-request-id', 'x-ds-trace-id', 'x-generation-id'];
  return texts(...names.map((name) => headers?.get(name)))[0];
}

/** `body` is `{ error }`, Gemini's list of one such, the error itself, or text. */
export function providerError(body: unknown, answer: Answer): ProviderError {
  const outer = record([body].flat()[0]);
  const error = isRecord(outer.error) ? outer.error : outer;
  const [said = JSON.stringify(body)] = texts(error.message, outer.error, outer.detail, body);
  const message = [said.trim(), ...texts(record(error.metadata).raw)].join(': ');
  const kinds = texts(error.code, error.type, record(error.details).error_code, record(error.innererror).code).join();
  const stated = [error.status_code, error.code].map(Number).find((number) => number >= 400 && number < 600);
  const status = answer.status ?? stated;

  const code = codeFor(kinds, message, status);
  const wait = retryAfterMs(answer.headers, error.details, message);
  // OpenRouter answers 404 when none of a model's hosts has a feature.
  const isRefusal =
    code === 'ModelFailed' && ([400, 404, 422].includes(status ?? 0) || (status === 500 && FUTILE.test(message)));
  const [requestId] = texts(requestIdOf(answer.headers), outer.request_id, outer.id);
  const facts = texts(
    status && `status ${status}`,
    texts(error.code, error.type)[0],
    requestId && `request ${requestId}`,
  );
  return new ProviderError(
    code,
    `${message}${facts.length > 0 ? ` (${facts.join(', ')})` : ''}.${remedy(code, status)}`,
    {
      isRefusal,
      isBusy: status === 429 || status === 529 || BUSY.test(`${kinds} ${message}`),
      usage: answer.usage,
      retryable: code === 'ModelFailed' && !isRefusal && isWorthRetrying({ ...answer, status }, kinds, wait),
      retryAfterMs: wait,
    },
  );
}
