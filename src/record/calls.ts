// What a recorded call was, and what came of it. Watchers, `inspect` and `resume` all ask here, and so agree.
import { rootCause, type ApplicationFailure } from '@temporalio/workflow';
import { failed, failureOf, messageOf, type Result } from '../core/failure.js';
import { outcomeUnknown, type ToolEffect } from '../core/tool.js';
import { decodeValue } from '../core/values.js';
import type { ModelInput, ModelOutput, RequestInput, RequestOutput, ToolInput, ToolOutput } from '../format/calls.js';
import { ownDetails, unfinishedModelCall, unfinishedToolCall } from '../format/failures.js';
import { ACTIVITY, HISTORIES_UNREADABLE } from '../format/names.js';
import type { Decision } from '../format/people.js';
import type { AssistantMessage } from '../prompt/messages.js';
import type { CallEnd, CallRecord } from './facts.js';
import type { Segment } from './segment.js';

export type CallKind = 'model' | 'request' | ToolEffect;

/** `unknown`: it may have run, and left no result. `none`: it did not run, or nobody answered. */
export type Outcome = 'ok' | 'error' | 'unknown' | 'none';

/** Failures that come before a tool's own code. */
const NEVER_EXECUTED: readonly unknown[] = ['NotFoundError', HISTORIES_UNREADABLE];

/** Undefined for Polder's own bookkeeping, and for an activity of the app's own. */
export function kindOf({ type, input }: CallRecord): CallKind | undefined {
  if (type === ACTIVITY.model) return 'model';
  if (type === ACTIVITY.request) return 'request';
  return (input as Partial<ToolInput>).effect;
}

export function isToolCall({ input }: CallRecord): boolean {
  return 'effect' in input;
}

function cancelledCall(): Result<never> {
  return failed('Cancelled', 'The call was cancelled.');
}

function reasonOf({ error }: CallEnd): string {
  return rootCause(error) ?? messageOf(error);
}

/** What the node got of a model call. Undefined while it is open. */
export function modelResult({ input, cancelled, end }: CallRecord): Result<AssistantMessage> | undefined {
  // The run does not wait for a cancelled model call, so a reply that still came reached no node.
  if (cancelled || end?.how === 'cancelled') return cancelledCall();
  if (!end) return undefined;
  const output = end.output as ModelOutput | undefined;
  if (!output) {
    const [failure] = ownDetails(end.error);
    if (failure) return { ok: false, error: failureOf(failure) };
    return unfinishedModelCall((input as ModelInput).model, reasonOf(end));
  }
  if ('stale' in output) return failed('CodeChanged', 'A deploy changed the prompt, so the call is made again.');
  return { ok: true, value: decodeValue(output.reply) as AssistantMessage };
}

/** What a tool reported, also after it was cancelled. Undefined while it is open. */
export function toolResult({ type, input, startedAt, end }: CallRecord): Result<unknown> | undefined {
  if (!end) return undefined;
  const { effect } = input as ToolInput;
  const output = end.output as ToolOutput | undefined;
  if (output) return output.ok ? { ok: true, value: decodeValue(output.value) } : { ok: false, error: output.error };
  if (end.how !== 'cancelled') return unfinishedToolCall(type, effect, reasonOf(end));
  return effect === 'once' && startedAt !== undefined ? outcomeUnknown(type, 'it was cancelled') : cancelledCall();
}

/** What was decided about a request, in this segment or before a reset. */
export function decisionOf(segment: Segment, { input, end }: CallRecord): Decision | undefined {
  const { id } = (input as RequestInput).request;
  const output = end?.output as RequestOutput | undefined;
  const earlier = output?.ok ? output.value.earlier : undefined;
  const answer = segment.answers.find((given) => given.answer.requestId === id)?.answer;
  if (!answer) return earlier;
  const { requestId: _requestId, ...decision } = answer;
  return earlier ?? decision;
}

function toolOutcome({ type, startedAt, end }: CallRecord): Outcome {
  if (!end) return 'unknown';
  const failureType = (end.error as Partial<ApplicationFailure> | undefined)?.type;
  if (startedAt === undefined || NEVER_EXECUTED.includes(failureType)) return 'none';
  const output = end.output as ToolOutput | undefined;
  if (!output) return 'unknown';
  if (output.standsFor || output.unapproved) return 'none';
  if (output.ok) return 'ok';
  const { code, message } = output.error;
  if (code === 'InvalidToolCall' && message.startsWith(`Invalid arguments for "${type}"`)) return 'none';
  return code === 'OutcomeUnknown' ? 'unknown' : 'error';
}

export function outcomeOf(segment: Segment, call: CallRecord): Outcome {
  if (call.type === ACTIVITY.request) return decisionOf(segment, call) ? 'ok' : 'none';
  if (call.type !== ACTIVITY.model) return toolOutcome(call);
  const output = call.end?.output as ModelOutput | undefined;
  return output && 'reply' in output ? 'ok' : 'none';
}
