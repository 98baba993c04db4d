// One execution of a tool: validation, timeout and errors. It knows nothing of Temporal.
import { setTimeout as delay } from 'node:timers/promises';
import { untilAborted } from '../core/awaitable.js';
import { formatDuration } from '../core/duration.js';
import { AgentError, failed, messageOf, type Result } from '../core/failure.js';
import { fromJson } from '../core/from-json.js';
import { FairTimeout, isCatchingUp } from '../core/held-thread.js';
import type { Json } from '../core/json.js';
import { validate } from '../core/schema.js';
import { shorten, withinSize } from '../core/text.js';
import {
  outcomeUnknown,
  type ApprovalContext,
  type LedgerEntry,
  type RunInfo,
  type ToolContext,
  type ToolDeclaration,
  type ToolImplementation,
} from '../core/tool.js';
import { decodeValue, encodePayload } from '../core/values.js';
import { publicEntry, type Outcome, type StoredEntry } from '../format/ledger.js';
import { MAX_LOCAL_RESULT_BYTES, MAX_PAYLOAD_BYTES } from '../format/limits.js';
import { GRPC } from '../host/grpc.js';

export type RunnableTool = ToolDeclaration & { readonly implementation: ToolImplementation };

export interface Execution {
  readonly result: Result<Json>;
  readonly outcome: Outcome;
  /** The tool threw or timed out, and has retries left. */
  readonly retry?: boolean;
}

const MAX_ERROR_CHARACTERS = 10_000;
/** How long an aborted `once` tool may take to say what it did. */
const ONCE_GRACE_MS = 10_000;
const CATCH_UP_POLL_MS = 50;

/** The codes of Node and undici for a connection that broke, or fell silent, after it was made. */
const BROKEN_CONNECTION =
  /^(ECONNRESET|ECONNABORTED|EPIPE|ETIMEDOUT|ERR_STREAM_PREMATURE_CLOSE|ERR_HTTP2_\w+|UND_ERR_(SOCKET|HEADERS_TIMEOUT|BODY_TIMEOUT))$/;
/** What `AbortSignal.timeout` and the usual API clients call it. */
const GAVE_UP_WAITING = /^(Timeout|Abort|\w*Connection(Timeout)?)Error$/;
const GRPC_CUT_OFF: unknown[] = [GRPC.cancelled, GRPC.deadlineExceeded, GRPC.unavailable];
const MAX_CAUSES = 10;

/** Whether the other side may still be working on the call. */
function isConnectionLost(thrown: unknown): boolean {
  let error = thrown;
  for (let depth = 0; depth < MAX_CAUSES && error instanceof Object; depth++) {
    const { code, name, cause } = error as { code?: unknown; name?: unknown; cause?: unknown };
    if (BROKEN_CONNECTION.test(String(code)) || GAVE_UP_WAITING.test(String(name))) return true;
    if ('metadata' in error && GRPC_CUT_OFF.includes(code)) return true;
    error = cause;
  }
  return false;
}

/** An `AgentError` is the tool's word that nothing happened. Anything else may have come after the effect. */
function afterThrow({ name, effect }: RunnableTool, error: unknown): Execution {
  const isLost = isConnectionLost(error);
  if (isLost && effect === 'once')
    return {
      result: outcomeUnknown(name, `its connection was lost (${shorten(messageOf(error), MAX_ERROR_CHARACTERS)})`),
      outcome: 'cutOff',
    };
  const result = errorResult(error);
  if (isLost || (error instanceof AgentError && error.code === 'OutcomeUnknown')) return { result, outcome: 'cutOff' };
  return { result, outcome: error instanceof AgentError ? 'failed' : 'threw' };
}

/** `nonRetryable` is how Temporal's `ApplicationFailure` says it. */
function endsRetries(error: unknown): boolean {
  const { retryable, nonRetryable } = (error ?? {}) as { retryable?: unknown; nonRetryable?: unknown };
  return retryable === false || nonRetryable === true;
}

function errorResult(error: unknown): Result<never> {
  return failed(
    error instanceof AgentError ? error.code : 'ToolFailed',
    shorten(messageOf(error), MAX_ERROR_CHARACTERS),
  );
}

export async function parseArguments({ name, implementation }: RunnableTool, args: Json): Promise<Result<unknown>> {
  const what = `Invalid arguments for "${name}"`;
  try {
    return await validate(fromJson(implementation.input), decodeValue(args), 'InvalidToolCall', what);
  } catch (error) {
    return failed('InvalidToolCall', `${what}: ${messageOf(error)}`);
  }
}

/**
 * Earlier calls as their tool saw them. A model could otherwise offset a sum with an amount that the schema refuses.
 * Undefined if one that has run no longer fits the schema.
 */
async function parsedCalls(tool: RunnableTool, calls: readonly StoredEntry[]): Promise<LedgerEntry[] | undefined> {
  const shown: LedgerEntry[] = [];
  for (const call of calls) {
    const parsed = await parseArguments(tool, call.args ?? null);
    if (parsed.ok) shown.push({ ...publicEntry(call), args: parsed.value });
    else if (call.status !== 'pending' && call.status !== 'failed') return undefined;
  }
  return shown;
}

/** A rule that throws lets nothing through. Nor does one that looks for earlier calls, where those are not known. */
export async function needsApproval(
  tool: RunnableTool,
  args: Json,
  info: RunInfo,
  calls?: readonly StoredEntry[],
): Promise<Result<boolean>> {
  const parsed = await parseArguments(tool, args);
  if (!parsed.ok) return parsed;
  const rule = tool.implementation.needsApproval;
  if (typeof rule !== 'function') return { ok: true, value: rule };
  const earlier = calls && (await parsedCalls(tool, calls));
  let lookedInVain = false;
  const run: ApprovalContext = {
    ...info,
    get earlier() {
      lookedInVain ||= !earlier;
      return earlier ?? [];
    },
  };
  try {
    return { ok: true, value: (await rule(parsed.value, run)) !== false || lookedInVain };
  } catch (error) {
    return failed('ToolFailed', `"${tool.name}" was not run, because its needsApproval threw: ${messageOf(error)}`);
  }
}

/** What a tool has returned, in stored form, if it fits the tool's schema. */
export async function checkedResult(
  { name, implementation: { output } }: RunnableTool,
  returned: unknown,
  maxBytes: number = MAX_PAYLOAD_BYTES,
): Promise<Result<Json>> {
  const ran = `"${name}" ran, but its result`;
  try {
    const parsed = output
      ? await validate(output, returned, 'InvalidOutput', `${ran} is invalid`)
      : { ok: true as const, value: returned };
    if (!parsed.ok) return parsed;
    return withinSize(encodePayload(parsed.value, ran), maxBytes, ran, 'Return less, or a reference to the data.');
  } catch (error) {
    return errorResult(error);
  }
}

function asCalled(tool: RunnableTool): RunnableTool {
  const { forModel, implementation } = tool;
  return forModel ? { ...tool, implementation: { ...implementation, ...implementation.modelView } } : tool;
}

/** Rejects only when `context.signal` is aborted, and then not if a `once` tool has begun. */
export async function executeTool(
  declared: RunnableTool,
  args: Json,
  context: ToolContext,
  maxResultBytes: number = declared.local ? MAX_LOCAL_RESULT_BYTES : MAX_PAYLOAD_BYTES,
): Promise<Execution> {
  const tool = asCalled(declared);
  const parsed = await parseArguments(tool, args);
  if (!parsed.ok) return { result: parsed, outcome: 'notStarted' };
  // This tool may hold the thread too, and holds that follow each other without a break add up to one silence.
  while (isCatchingUp() && !context.signal.aborted) await delay(CATCH_UP_POLL_MS);
  context.signal.throwIfAborted();

  const once = tool.effect === 'once';
  const timedOut = `it did not finish within ${formatDuration(tool.timeoutMs)}`;
  const stop = new AbortController();
  const cancel = (): void => stop.abort(context.signal.reason);
  context.signal.addEventListener('abort', cancel);
  const timeout = new FairTimeout(tool.timeoutMs, () =>
    stop.abort(new AgentError('TimedOut', `"${tool.name}" was stopped: ${timedOut}.`)),
  );
  let returned: unknown;
  try {
    const running = new Promise((resolve) =>
      resolve(tool.implementation.execute(parsed.value, { ...context, signal: stop.signal })),
    );
    returned = await untilAborted(running, stop.signal, once ? Math.min(ONCE_GRACE_MS, tool.timeoutMs) : 0);
  } catch (error) {
    if (once && stop.signal.aborted) {
      const why = context.signal.aborted ? 'it was cancelled' : timedOut;
      return { result: outcomeUnknown(tool.name, why), outcome: 'cutOff' };
    }
    context.signal.throwIfAborted();
    const retry = context.attempt <= tool.retries;
    if (stop.signal.aborted) return { result: errorResult(stop.signal.reason), outcome: 'cutOff', retry };
    return { ...afterThrow(tool, error), retry: retry && !endsRetries(error) };
  } finally {
    timeout.clear();
    context.signal.removeEventListener('abort', cancel);
  }
  return { result: await checkedResult(tool, returned, maxResultBytes), outcome: 'done' };
}

/** Whether an attempt is known to have changed nothing. One that was turned down says nothing of those before it. */
export function hadNoEffect({ outcome }: Execution): boolean {
  return outcome === 'failed' || outcome === 'notStarted';
}
