// Typed answers, and the asking of a person at the terminal.
import { userInfo } from 'node:os';
import type { AnswerOptions, Run } from '../../client/run.js';
import { AgentError, describeFailure, messageOf } from '../../core/failure.js';
import { parseJson } from '../../core/json.js';
import type { HumanRequest } from '../../format/people.js';
import { describeRequest } from './request-text.js';
import type { Screen } from './screen.js';

const APPROVAL_PROMPT = '[y]es, [n]o [reason], [e]dit JSON, abort [reason], skip > ';
const TRUTH: ReadonlyMap<string, boolean> = new Map([
  ['y', true],
  ['yes', true],
  ['n', false],
  ['no', false],
]);

export function currentUser(): string | undefined {
  try {
    return userInfo().username;
  } catch {
    // A container's user may have no name.
    return undefined;
  }
}

export function parseArguments(text: string): unknown {
  try {
    return JSON.parse(text);
  } catch (error) {
    throw new AgentError('InvalidAnswer', `The arguments are not valid JSON: ${messageOf(error)}.`);
  }
}

/** What typed text could mean to a question, likeliest first. */
function readingsOf(text: string, request: HumanRequest): unknown[] {
  const schema = request.kind === 'question' ? request.schema : undefined;
  if (!schema) return [text];
  const truth = TRUTH.get(text.trim().toLowerCase());
  if (schema.type === 'boolean' && truth !== undefined) return [truth];
  const json = parseJson(text);
  if (!json || (schema.type === 'string' && typeof json.value !== 'string')) return [text];
  return [json.value, text];
}

export async function answerWithText(
  run: Run<unknown>,
  request: HumanRequest,
  text: string,
  options: AnswerOptions,
): Promise<void> {
  const refusals: AgentError[] = [];
  for (const value of readingsOf(text, request)) {
    try {
      return await run.answer(request.id, value, options);
    } catch (error) {
      if (!(error instanceof AgentError) || error.code !== 'InvalidAnswer') throw error;
      refusals.push(error);
    }
  }
  throw refusals[0] as AgentError;
}

async function decide(run: Run<unknown>, id: string, line: string, by?: string): Promise<void> {
  const [, word = '', rest = ''] = /^\s*(\S*)\s*(.*)$/s.exec(line) ?? [];
  const command = word.toLowerCase();
  const reason = rest || undefined;
  if (TRUTH.get(command) === true) return run.approve(id, { by, reason });
  if (TRUTH.get(command) === false) return run.deny(id, reason, { by });
  if (command === 'e' || command === 'edit') return run.approve(id, { by, args: parseArguments(rest) });
  if (command === 'abort') return run.abort(id, reason, { by });
  if (command !== 'skip') throw new AgentError('InvalidAnswer', 'Type y, n, e, abort or skip.');
}

/** Asks until an answer is taken. Gives false if the input ends or `signal` aborts first. */
export async function askAtTerminal(
  screen: Screen,
  run: Run<unknown>,
  request: HumanRequest,
  { by = currentUser(), signal }: { by?: string; signal?: AbortSignal } = {},
): Promise<boolean> {
  screen.line(describeRequest(request));
  for (;;) {
    screen.dropTyped();
    const line = await screen.read(request.kind === 'approval' ? APPROVAL_PROMPT : 'answer > ', signal);
    if (line === undefined) return false;
    if (line.trim() === '') continue;
    try {
      await (request.kind === 'approval'
        ? decide(run, request.id, line, by)
        : answerWithText(run, request, line, { by }));
      return true;
    } catch (error) {
      if (!(error instanceof AgentError)) throw error;
      screen.line(describeFailure(error));
      if (['AlreadyAnswered', 'UnknownRequest', 'RunClosed'].includes(error.code)) return true;
    }
  }
}
