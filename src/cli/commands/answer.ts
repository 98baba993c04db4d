import type { Command } from 'commander';
import type { Run } from '../../client/run.js';
import { AgentError } from '../../core/failure.js';
import { preview } from '../../core/text.js';
import type { HumanRequest } from '../../format/people.js';
import { defineCommand, notEmpty, type CommonOptions } from '../command.js';
import { UsageError } from '../exit.js';
import { printJson, printNote, printResult } from '../output.js';
import { answerWithText, askAtTerminal, currentUser, parseArguments } from '../people/answering.js';
import { describeEnding, describeRequest, howToAnswer, shortId } from '../people/request-text.js';
import { isInteractive, Screen } from '../people/screen.js';
import { inputText } from '../read-input.js';
import { withSession, type Session } from '../session.js';

interface Options extends CommonOptions {
  approve?: boolean;
  args?: string;
  deny?: boolean;
  abort?: boolean;
  reason?: string;
  by?: string;
}

async function review(run: Run<unknown>, session: Session, { json, by }: Options): Promise<void> {
  const requests = await run.pending();
  if (json) return printJson(requests);
  if (requests.length === 0) return printNote(`Run ${run.id} waits for no answer.`);
  if (!isInteractive()) {
    for (const request of requests)
      printResult(`${describeRequest(request)}\n${howToAnswer(session, run.id, request)}`);
    return;
  }
  const screen = new Screen();
  try {
    for (const request of requests) if (!(await askAtTerminal(screen, run, request, { by }))) return;
  } finally {
    screen.close();
  }
}

async function findRequest(run: Run<unknown>, given: string): Promise<HumanRequest> {
  const isMeant = (id: string): boolean => id === given || shortId(id) === given;
  const pending = await run.pending();
  const found = pending.find(({ id }) => isMeant(id));
  if (found) return found;
  for await (const event of run.events({ follow: false })) {
    if (event.type === 'answered' && isMeant(event.requestId))
      throw new AgentError(
        'AlreadyAnswered',
        `This answer changed nothing. The request is already closed: ${describeEnding(event)}`,
      );
    if (event.type === 'end') throw new AgentError('RunClosed', `Run ${run.id} is already closed.`);
  }
  const open = pending.map(({ id }) => shortId(id)).join(', ') || 'none';
  throw new AgentError('UnknownRequest', `The run has no request ${preview(given)}. Open requests: ${open}.`);
}

/** Gives the word for what was done. */
async function send(
  run: Run<unknown>,
  request: HumanRequest,
  text: string | undefined,
  options: Options,
): Promise<string> {
  const { by = currentUser(), reason } = options;
  if (text !== undefined)
    return answerWithText(run, request, await inputText(text), { by, reason }).then(() => 'answered');
  if (options.deny) return run.deny(request.id, reason, { by }).then(() => 'denied');
  if (options.abort) return run.abort(request.id, reason, { by }).then(() => 'aborted');
  const args = options.args === undefined ? undefined : parseArguments(await inputText(options.args));
  return run.approve(request.id, { args, by, reason }).then(() => 'approved');
}

function checkUsage(id: string, given: string | undefined, text: string | undefined, options: Options): void {
  const decisions = [text !== undefined, options.approve, options.deny, options.abort].filter(Boolean).length;
  if (options.args !== undefined && !options.approve) throw new UsageError('--args goes with --approve.');
  // "The open one" may be another by the time that the command runs.
  if (given === undefined && decisions > 0) throw new UsageError(`Name the request. "polder answer ${id}" lists them.`);
  if (given !== undefined && decisions !== 1)
    throw new UsageError('After the request, give exactly one of: an answer, --approve, --deny, --abort.');
}

async function answer(
  id: string,
  given: string | undefined,
  text: string | undefined,
  options: Options,
): Promise<void> {
  checkUsage(id, given, text, options);
  const { findRun } = await import('../people/find-run.js');
  await withSession(options, {}, async (session) => {
    const { run, serve } = await findRun(session, id);
    if (given !== undefined || (isInteractive() && !options.json)) await serve();
    if (given === undefined) return review(run, session, options);
    const request = await findRequest(run, given);
    const outcome = await send(run, request, text, options);
    if (options.json) printJson({ id, requestId: request.id, status: outcome });
    else
      printNote(
        `Request ${shortId(request.id)} is ${outcome}. Follow the run with "${session.commandLine('watch', id)}".`,
      );
  });
}

export const answerCommand: Command = defineCommand('answer', 'List what a run waits for, or answer it')
  .argument('<id>', "the run's id", notEmpty)
  .argument('[request]', "a request's id, short or whole. Without it they are listed, and in a terminal asked")
  .argument('[answer]', 'to a question: JSON, plain text, @file, or - for stdin')
  .option('--approve', 'let the call run')
  .option('--args <json>', 'with --approve: run it with these arguments (JSON, @file or -)')
  .option('--deny', 'refuse, and let the run go on')
  .option('--abort', 'refuse, and fail the run')
  .option('--reason <text>', 'why; after --deny the model is told')
  .option('--by <name>', 'who answers (default: your user name)', notEmpty)
  .action(answer);
