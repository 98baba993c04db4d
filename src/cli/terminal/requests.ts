// A run's requests as a terminal shows them, and a person's typed answers.
import { userInfo } from 'node:os';
import type { RunEvent } from '../../client/events/run-event.js';
import type { AnswerOptions, Run } from '../../client/run.js';
import { AgentError, describeFailure, messageOf } from '../../core/failure.js';
import { hashText } from '../../core/hash.js';
import { toJsonText } from '../../core/text.js';
import type { HumanRequest, RequestEnding } from '../../format/people.js';
import type { Connection } from '../session/connection.js';
import { isMeantAsJson, readJsonText } from '../../host/json-text.js';
import { terminalLine } from './output.js';
import type { Screen } from './screen.js';

/** Stands for a request's id on the command line. */
export function shortId(requestId: string): string {
  return hashText(requestId).slice(0, 8);
}

/** Nothing is cut: an approver must see all that will run. */
export function describeRequest(request: HumanRequest): string {
  const deadline = request.deadline === undefined ? '' : `, until ${new Date(request.deadline).toISOString()}`;
  const assignee = request.assignee === undefined ? '' : `, for ${terminalLine(request.assignee)}`;
  const heading = `? ${request.kind} ${shortId(request.id)} at ${terminalLine(request.node)}${assignee}${deadline}`;
  const body =
    request.kind === 'approval'
      ? [`${request.call.name} ${toJsonText(request.call.args)}`]
      : [...request.question.split('\n'), ...(request.schema ? [`It takes ${toJsonText(request.schema)}`] : [])];
  const about = request.data === undefined ? [] : [`About ${toJsonText(request.data)}`];
  return [heading, ...body, ...about].join('\n  ');
}

export function howToAnswer(connection: Connection, workflowId: string, { id, kind }: HumanRequest): string {
  const command = connection.commandLine('answer', workflowId, shortId(id));
  return kind === 'approval' ? `  ${command} --approve (or --deny)` : `  ${command} ANSWER`;
}

export function describeRequestEnding({ requestId, outcome, by, reason }: RequestEnding): string {
  const words: Partial<Record<typeof outcome, string>> = { edited: 'approved with edits', timedOut: 'timed out' };
  const what = `${words[outcome] ?? outcome}${by ? ` by ${by}` : ''}${reason ? `: ${reason}` : ''}`;
  return `${shortId(requestId)} ${terminalLine(what)}`;
}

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
  const json = readJsonText(text);
  if ('value' in json) return json.value;
  throw new AgentError('InvalidAnswer', `The text of the arguments is not valid JSON: ${json.problem}.`);
}

/** What typed text could mean to a question, likeliest first. */
function readingsOf(text: string, request: HumanRequest): unknown[] {
  const schema = request.kind === 'question' ? request.schema : undefined;
  if (!schema) return [text];
  const truth = TRUTH.get(text.trim().toLowerCase());
  if (schema.type === 'boolean' && truth !== undefined) return [truth];
  const json = readJsonText(text);
  if ('problem' in json && isMeantAsJson(text) && (schema.type === 'object' || schema.type === 'array'))
    throw new AgentError('InvalidAnswer', `The answer is not valid JSON: ${json.problem}.`);
  if ('problem' in json || (schema.type === 'string' && typeof json.value !== 'string')) return [text];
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

interface Asking {
  /** Whether this request is put to stdin. Of the others, only the command that answers them is shown. */
  asks(request: HumanRequest): boolean;
  onInputEnd?(): void;
}

/** Puts a run's requests to the user one at a time, and drops a prompt when someone else answers. */
export class RequestQueue {
  private readonly open = new Map<string, AbortController>();
  private asked: Promise<void> = Promise.resolve();

  constructor(
    private readonly screen: Screen,
    private readonly connection: Connection,
    private readonly run: Run<unknown>,
    private readonly asking: Asking,
  ) {}

  take(event: RunEvent): void {
    if (event.type === 'request') this.offer(event.request);
    if (event.type !== 'answered') return;
    this.open.get(event.requestId)?.abort();
    this.open.delete(event.requestId);
  }

  offer(request: HumanRequest): void {
    if (this.open.has(request.id)) return;
    const closing = new AbortController();
    this.open.set(request.id, closing);
    const showCommand = (): void => this.screen.line(howToAnswer(this.connection, this.run.id, request));
    if (!this.asking.asks(request)) {
      this.screen.line(describeRequest(request));
      return showCommand();
    }
    this.asked = this.asked
      .then(() => this.ask(request, closing.signal, showCommand))
      .catch((error: unknown) => {
        if (!closing.signal.aborted) this.screen.line(`The request cannot be asked here: ${messageOf(error)}`);
      });
  }

  private async ask(request: HumanRequest, signal: AbortSignal, showCommand: () => void): Promise<void> {
    // A watcher that joins late passes requests that were answered long ago.
    if (signal.aborted || !(await this.run.pending()).some(({ id }) => id === request.id)) return;
    if (signal.aborted) return;
    const answered = await askAtTerminal(this.screen, this.run, request, { signal });
    if (answered || signal.aborted) return;
    showCommand();
    this.asking.onInputEnd?.();
  }

  /** Resolves when no prompt is left open. */
  close(): Promise<void> {
    for (const closing of this.open.values()) closing.abort();
    return this.asked;
  }
}
