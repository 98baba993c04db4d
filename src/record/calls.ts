// What a recorded call was, and what came of it. Watchers, `inspect` and `resume` all ask here, and so agree.
import { rootCause } from '@temporalio/common';
import { failed, failureOf, messageOf, type Result } from '../core/failure.js';
import type { Json } from '../core/json.js';
import { outcomeUnknown, type ToolEffect } from '../core/tool.js';
import { decodeResult, decodeValue } from '../core/values.js';
import {
  resultIn,
  type ModelInput,
  type ModelOutput,
  type ReadLedgerInput,
  type RequestInput,
  type RequestOutput,
  type ToolInput,
  type ToolOutput,
  type VerifyInput,
} from '../format/calls.js';
import { ownDetails, toolNotDeployed, unfinishedModelCall, unfinishedToolCall } from '../format/failures.js';
import { callOfRequest, firstRoundOf } from '../format/ids.js';
import { neverExecuted, outcomeIn, type LedgerReading, type Outcome } from '../format/ledger.js';
import type { TakeOutput } from '../format/mailbox.js';
import { ACTIVITY } from '../format/names.js';
import type { Decision, RequestEnding } from '../format/people.js';
import type { AssistantMessage } from '../prompt/messages.js';
import { pagedTexts } from './briefing.js';
import type { CallEnd, CallRecord, Issued } from './facts.js';
import type { Segment } from './segment.js';

export type CallKind = 'model' | 'request' | ToolEffect;

/** Undefined for Polder's own bookkeeping, and for an activity of the app's own. */
export function kindOf({ type, input }: CallRecord): CallKind | undefined {
  if (type === ACTIVITY.model) return 'model';
  if (type === ACTIVITY.request) return 'request';
  return (input as Partial<ToolInput>).effect;
}

/** Also one that the ledger answered for, and a tool's `verify` and `undo`. */
export function isToolCall({ type, input }: CallRecord): boolean {
  return 'effect' in input || type === ACTIVITY.verify || type === ACTIVITY.undo;
}

/** A call of an `idempotent` or `once` tool that went to the tool. */
export function isWrite(call: CallRecord): boolean {
  return call.type !== ACTIVITY.recall && ['idempotent', 'once'].includes(kindOf(call) ?? '');
}

/** The last call of a wait for an outside event that did not come. */
export function isEventTimeout({ type, end }: CallRecord): boolean {
  return type === ACTIVITY.take && (end?.output as TakeOutput | undefined)?.timedOut === true;
}

/** Such as `pay`, or `pay.undo`. */
export function toolNameOf({ type, input }: CallRecord): string {
  const { tool = type } = input as Partial<VerifyInput>;
  if (type === ACTIVITY.verify) return `${tool}.verify`;
  return type === ACTIVITY.undo ? `${tool}.undo` : tool;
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
  if ('stale' in output) {
    const why = output.unanswered
      ? `The run did not give its prompt (${output.unanswered})`
      : 'A deploy changed the prompt';
    return failed('CodeChanged', `${why}, so the call is made again.`);
  }
  return { ok: true, value: decodeValue(output.reply) as AssistantMessage };
}

/** What a tool reported, also after it was cancelled. Undefined while it is open. */
export function toolResult(call: CallRecord): Result<unknown> | undefined {
  const { input, startedAt, end } = call;
  if (!end) return undefined;
  const { effect } = input as ToolInput;
  const output = end.output as ToolOutput | undefined;
  if (output) return decodeResult(resultIn(output));
  if (effect === 'once' && 'knows' in input && neverExecuted(end.error)) return toolNotDeployed(call.type);
  if (end.how !== 'cancelled') return unfinishedToolCall(toolNameOf(call), effect, reasonOf(end));
  const mayHaveRun = effect === 'once' && isWrite(call) && startedAt !== undefined;
  return mayHaveRun ? outcomeUnknown(call.type, 'it was cancelled') : cancelledCall();
}

/** How a request ended. It is found by its call, since a deploy may have reworded it and so given it another id. */
export function requestEnding(
  { journal }: Segment,
  { input, eventId }: CallRecord,
): (RequestEnding & Issued) | undefined {
  const call = callOfRequest((input as RequestInput).request.id);
  for (const { entry, ...noted } of journal) {
    // A request keeps its id through a migration, so a later one may have the same call in its own.
    if (entry.type === 'answered' && noted.eventId > eventId && callOfRequest(entry.requestId) === call)
      return { ...entry, ...noted };
  }
  return undefined;
}

/** The answer that a request's call took, whatever a deploy has made of the request. */
export function answerTo({ answers }: Segment, { input }: CallRecord): Segment['answers'][number] | undefined {
  const call = callOfRequest((input as RequestInput).request.id);
  return answers.find(({ answer }) => callOfRequest(answer.requestId) === call);
}

/** What was decided about a request, in this segment or before a reset. */
export function decisionOf(segment: Segment, { input, end }: CallRecord): Decision | undefined {
  const { id } = (input as RequestInput).request;
  const output = end?.output as RequestOutput | undefined;
  const { earlier, formerId = id } = output?.ok ? output.value : {};
  const answer = segment.answers.find((given) => [id, formerId].includes(given.answer.requestId))?.answer;
  if (!answer) return earlier;
  const { requestId: _requestId, ...decision } = answer;
  return earlier ?? decision;
}

/** Who approved a tool's call. */
export function approverOf(segment: Segment, { id }: CallRecord): string | undefined {
  if (!segment.memos.some(({ memo }) => memo.waiting)) return undefined;
  const requestId = `${firstRoundOf(id)}?`;
  const request = segment.calls.find((call) => call.id === requestId);
  return request && decisionOf(segment, request)?.by;
}

/** What came of a write in the world. Undefined while it is open. */
export function writeOutcome(segment: Segment, call: CallRecord): Outcome | undefined {
  const { type, input, startedAt, end, unstarted } = call;
  if (end?.output) return outcomeIn(end.output as ToolOutput, type);
  // One that was open at a reset is handed back unrun. What came of it is in the history that was left behind.
  const wasOpenAtReset = segment.resets.some(
    ({ eventId }) => call.eventId < eventId && eventId < (end?.eventId ?? Infinity),
  );
  const mayHaveRunAgain = !('knows' in input) && (end ?? segment.end) !== undefined;
  if (wasOpenAtReset && !mayHaveRunAgain) return 'outdated';
  if (unstarted) return 'notStarted';
  if (!end) return segment.end ? 'cutOff' : undefined;
  // Temporal records only the last attempt, and an `idempotent` call may have had others.
  const neverBegan = kindOf(call) === 'once' && (startedAt === undefined || neverExecuted(end.error));
  return neverBegan ? 'notStarted' : 'cutOff';
}

/** Whether a call gave its node a reply, a value or a decision. */
export function succeeded(segment: Segment, call: CallRecord): boolean {
  if (call.type === ACTIVITY.request) return decisionOf(segment, call) !== undefined;
  const output = call.end?.output as Partial<ToolOutput & { reply: Json }> | undefined;
  return output?.ok === true || output?.reply !== undefined;
}

/** What workers have read for a segment, as far as all the pages came. */
export function readingsIn(segment: Segment): { child?: string; reading: LedgerReading; at: number }[] {
  return pagedTexts(segment, ACTIVITY.readLedger).map(({ call, text, at }) => ({
    child: (call.input as ReadLedgerInput).child,
    reading: JSON.parse(text) as LedgerReading,
    at,
  }));
}
