// Requests as a terminal shows them.
import { hashText } from '../../core/hash.js';
import { toJsonText } from '../../core/text.js';
import type { HumanRequest, RequestEnding } from '../../format/people.js';
import type { Session } from '../session.js';
import { terminalLine } from '../terminal-text.js';

/** Stands for a request's id on the command line. */
export function shortId(requestId: string): string {
  return hashText(requestId).slice(0, 8);
}

/** Nothing is cut: an approver must see all that will run. */
export function describeRequest(request: HumanRequest): string {
  const deadline = request.deadline === undefined ? '' : `, until ${new Date(request.deadline).toISOString()}`;
  const heading = `? ${request.kind} ${shortId(request.id)} at ${terminalLine(request.node)}${deadline}`;
  const body =
    request.kind === 'approval'
      ? [`${request.call.name} ${toJsonText(request.call.args)}`]
      : [...request.question.split('\n'), ...(request.schema ? [`It takes ${toJsonText(request.schema)}`] : [])];
  return [heading, ...body].join('\n  ');
}

export function howToAnswer(session: Session, runId: string, { id, kind }: HumanRequest): string {
  const command = session.commandLine('answer', runId, shortId(id));
  return kind === 'approval' ? `  ${command} --approve (or --deny)` : `  ${command} ANSWER`;
}

export function describeEnding({ requestId, outcome, by, reason }: RequestEnding): string {
  const words: Partial<Record<typeof outcome, string>> = { edited: 'approved with edits', timedOut: 'timed out' };
  const what = `${words[outcome] ?? outcome}${by ? ` by ${by}` : ''}${reason ? `: ${reason}` : ''}`;
  return `${shortId(requestId)} ${terminalLine(what)}`;
}
