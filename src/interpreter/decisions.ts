// What a person's decision means to the call or the question that waited for it.
import { AgentError, failed, type Result } from '../contracts/failure.js';
import { jsonBytes, type Json } from '../contracts/json.js';
import { MAX_MESSAGE_BYTES } from '../contracts/limits.js';
import type { Decision, HumanRequest } from '../contracts/people.js';
import { jsonSchemaOf, validateNow, type Schema } from '../contracts/schema.js';
import { formatBytes, preview } from '../contracts/text.js';
import { decodeValue } from '../contracts/values.js';
import type { CallSite, Question } from './effects.js';

const ACTIONS = { question: ['answer', 'deny', 'abort'], approval: ['approve', 'deny', 'abort'] };

export function questionRequest({ id, node }: CallSite, { question, answer }: Question): HumanRequest {
  return { id, node, kind: 'question', question, ...(answer && { schema: jsonSchemaOf(answer) }) };
}

function answerValue(value: Json, schema: Schema | undefined): Result<unknown> {
  if (schema) return validateNow(schema, decodeValue(value), 'InvalidAnswer', 'The answer does not fit the question');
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
  if (jsonBytes(decision) > MAX_MESSAGE_BYTES) {
    return failed('PayloadTooLarge', `An answer may be ${formatBytes(MAX_MESSAGE_BYTES)} at most. Send a shorter one.`);
  }
  return decision.action === 'answer' ? answerValue(decision.value, schema) : { ok: true, value: undefined };
}

export function describeDecision({ action, by, reason }: Decision): string {
  const verb = { answer: 'answered', approve: 'approved', deny: 'denied', abort: 'aborted' }[action];
  return `${verb}${by ? ` by ${by}` : ''}${reason ? `: ${reason}` : ''}`;
}

function withheld(subject: string, decision: Decision | undefined): Result<never> {
  if (!decision) return failed('TimedOut', `${subject} was not answered before its deadline.`);
  if (decision.action === 'abort') throw new AgentError('Aborted', `${subject} was ${describeDecision(decision)}`);
  return failed('ToolDenied', `${subject} was ${describeDecision(decision)}`);
}

/** No decision means that the deadline passed. */
export function approvedArguments(tool: string, args: Json, decision: Decision | undefined): Result<Json> {
  if (decision?.action === 'approve') return { ok: true, value: decision.args === undefined ? args : decision.args };
  return withheld(`The request to run "${tool}"`, decision);
}

export function answeredValue(schema: Schema | undefined, decision: Decision | undefined): Result<unknown> {
  return decision?.action === 'answer' ? answerValue(decision.value, schema) : withheld('The question', decision);
}
