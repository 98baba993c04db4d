// One execution of a tool: validation, timeout and errors. It knows nothing of Temporal.
import { untilAborted } from '../core/awaitable.js';
import { formatDuration, LONGEST_TIMER_MS } from '../core/duration.js';
import { AgentError, failed, messageOf, type Result } from '../core/failure.js';
import type { Json } from '../core/json.js';
import { validate } from '../core/schema.js';
import { shorten, withinSize } from '../core/text.js';
import { outcomeUnknown, type ToolContext, type ToolDeclaration, type ToolImplementation } from '../core/tool.js';
import { decodeValue, encodePayload } from '../core/values.js';
import { MAX_LOCAL_RESULT_BYTES, MAX_PAYLOAD_BYTES } from '../format/limits.js';

export type RunnableTool = ToolDeclaration & { readonly implementation: ToolImplementation };

export interface Execution {
  readonly result: Result<Json>;
  /** The tool threw or timed out, and has retries left. */
  readonly retry?: boolean;
}

const MAX_ERROR_CHARACTERS = 10_000;
/** How long an aborted `once` tool may take to say what it did. */
const ONCE_GRACE_MS = 10_000;

function errorResult(error: unknown): Result<never> {
  return failed(
    error instanceof AgentError ? error.code : 'ToolFailed',
    shorten(messageOf(error), MAX_ERROR_CHARACTERS),
  );
}

export async function parseArguments({ name, implementation }: RunnableTool, args: Json): Promise<Result<unknown>> {
  const what = `Invalid arguments for "${name}"`;
  try {
    return await validate(implementation.input, decodeValue(args), 'InvalidToolCall', what);
  } catch (error) {
    return failed('InvalidToolCall', `${what}: ${messageOf(error)}`);
  }
}

/** A rule that throws lets nothing through. */
export async function needsApproval(tool: RunnableTool, args: Json): Promise<Result<boolean>> {
  const parsed = await parseArguments(tool, args);
  if (!parsed.ok) return parsed;
  const rule = tool.implementation.needsApproval;
  try {
    return { ok: true, value: typeof rule === 'function' ? (await rule(parsed.value)) !== false : rule };
  } catch (error) {
    return failed('ToolFailed', `"${tool.name}" was not run, because its needsApproval threw: ${messageOf(error)}`);
  }
}

async function toResult(
  { name, implementation: { output } }: RunnableTool,
  returned: unknown,
  maxBytes: number,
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

/** Rejects only when `context.signal` is aborted. */
export async function executeTool(
  tool: RunnableTool,
  args: Json,
  context: ToolContext,
  maxResultBytes: number = tool.local ? MAX_LOCAL_RESULT_BYTES : MAX_PAYLOAD_BYTES,
): Promise<Execution> {
  const parsed = await parseArguments(tool, args);
  if (!parsed.ok) return { result: parsed };
  context.signal.throwIfAborted();

  const once = tool.effect === 'once';
  const timedOut = `it did not finish within ${formatDuration(tool.timeoutMs)}`;
  const stop = new AbortController();
  const cancel = (): void => stop.abort(context.signal.reason);
  context.signal.addEventListener('abort', cancel);
  const timer = setTimeout(
    () => stop.abort(new AgentError('TimedOut', `"${tool.name}" was stopped: ${timedOut}.`)),
    Math.min(tool.timeoutMs, LONGEST_TIMER_MS),
  );
  let returned: unknown;
  try {
    const running = Promise.resolve().then(() =>
      tool.implementation.execute(parsed.value, { ...context, signal: stop.signal }),
    );
    returned = await untilAborted(running, stop.signal, once ? Math.min(ONCE_GRACE_MS, tool.timeoutMs) : 0);
  } catch (error) {
    context.signal.throwIfAborted();
    if (once && stop.signal.aborted) return { result: outcomeUnknown(tool.name, timedOut) };
    return {
      result: errorResult(stop.signal.aborted ? stop.signal.reason : error),
      retry: context.attempt <= tool.retries,
    };
  } finally {
    clearTimeout(timer);
    context.signal.removeEventListener('abort', cancel);
  }
  return { result: await toResult(tool, returned, maxResultBytes) };
}
