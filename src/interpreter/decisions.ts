// What a person's decision means to the call or the question that waited for it.
import { formatDuration } from '../core/duration.js';
import { AgentError, failed, type Result } from '../core/failure.js';
import { fromJson } from '../core/from-json.js';
import type { Json } from '../core/json.js';
import { jsonSchemaOf, validateNow, type Schema } from '../core/schema.js';
import { preview, shorten } from '../core/text.js';
import type { ToolDeclaration } from '../core/tool.js';
import { decodeValue } from '../core/values.js';
import { MAX_TRACE_TEXT } from '../format/limits.js';
import { checkDecisionSize, type Decision, type HumanRequest, type RequestEnding } from '../format/people.js';
import type { ToolCall } from '../prompt/messages.js';
import type { CallSite, Question } from './effects.js';

const ACTIONS = { question: ['answer', 'deny', 'abort'], approval: ['approve', 'deny', 'abort'] };
const VERBS = { answer: 'answered', approve: 'approved', deny: 'denied', abort: 'aborted' } as const;

/** Who decided, by the result that a node got. Beside the result, which programs store and compare as it is. */
export const answerers: WeakMap<Result<unknown>, string | undefined> = new WeakMap();

function requestAt({ id, node, reopens }: CallSite): Pick<HumanRequest, 'id' | 'node'> {
  return { id: reopens?.id ?? id, node };
}

export function questionRequest(
  site: CallSite,
  { question, answer, assignee, data }: Question,
): HumanRequest & { kind: 'question' } {
  const { id, node } = requestAt(site);
  const extras = { ...(assignee !== undefined && { assignee }), ...(data !== undefined && { data }) };
  return { id, node, kind: 'question', question, ...(answer && { schema: jsonSchemaOf(answer) }), ...extras };
}

export function approvalRequest(site: CallSite, { assignee }: ToolDeclaration, call: ToolCall): HumanRequest {
  return { ...requestAt(site), kind: 'approval', call, ...(assignee !== undefined && { assignee }) };
}

function answerValue(value: Json, schema: Schema | undefined): Result<unknown> {
  if (schema)
    return validateNow(fromJson(schema), decodeValue(value), 'InvalidAnswer', 'The answer does not fit the question');
  return typeof value === 'string'
    ? { ok: true, value }
    : failed('InvalidAnswer', `The question takes text, and got ${preview(value)}.`);
}

/** Whether a decision suits a request. Edited arguments are checked elsewhere: their schema is on the worker. */
export function checkDecision(decision: Decision, kind: HumanRequest['kind'], schema?: Schema): Result<unknown> {
  if (!ACTIONS[kind].includes(decision.action)) {
    return failed(
      'InvalidAnswer',
      `This ${kind} takes the action ${ACTIONS[kind].join(', ')}, and got ${preview(decision.action)}.`,
    );
  }
  if ([decision.by, decision.reason].some((text) => text !== undefined && typeof text !== 'string')) {
    return failed('InvalidAnswer', '"by" and "reason" must be text.');
  }
  const size = checkDecisionSize(decision);
  return size.ok && decision.action === 'answer' ? answerValue(decision.value, schema) : size;
}

export function describeDecision({ action, by, reason }: Decision): string {
  return `${VERBS[action]}${by ? ` by ${by}` : ''}${reason ? `: ${reason}` : ''}`;
}

export function isEdit(decision: Decision): decision is Decision & { action: 'approve'; args: Json } {
  return decision.action === 'approve' && decision.args !== undefined;
}

/** A decision as the journal keeps it. The update that brought it holds the rest. */
export function endingOf(decision: Decision): Omit<RequestEnding, 'requestId'> {
  const { action, by, reason } = decision;
  return {
    outcome: isEdit(decision) ? 'edited' : VERBS[action],
    ...(by && { by: shorten(by, MAX_TRACE_TEXT) }),
    ...(reason && { reason: shorten(reason, MAX_TRACE_TEXT) }),
  };
}

function withheld(subject: string, decision: Decision | undefined): Result<never> {
  if (!decision) return failed('TimedOut', `${subject} was not answered before its deadline.`);
  if (decision.action === 'abort') throw new AgentError('Aborted', `${subject} was ${describeDecision(decision)}`);
  return failed('ToolDenied', `${subject} was ${describeDecision(decision)}`);
}

/** No decision means that the deadline passed. */
export function approvedArguments(tool: string, args: Json, decision: Decision | undefined): Result<Json> {
  if (decision?.action === 'approve') return { ok: true, value: isEdit(decision) ? decision.args : args };
  return withheld(`The request to run "${tool}"`, decision);
}

export function answeredValue(schema: Schema | undefined, decision: Decision | undefined): Result<unknown> {
  return decision?.action === 'answer' ? answerValue(decision.value, schema) : withheld('The question', decision);
}

export function noMessage(timeoutMs: number | undefined): Result<never> {
  return failed('TimedOut', `No message came within ${formatDuration(timeoutMs ?? 0)}.`);
}
