import type { Run } from '../../client/run.js';
import { AgentError } from '../../core/failure.js';
import { preview } from '../../core/text.js';
import type { HumanRequest } from '../../format/people.js';
import { inputText } from '../arguments.js';
import type { CommonOptions } from '../command.js';
import { UsageError } from '../exit.js';
import type { Connection } from '../session/connection.js';
import { withRun } from '../session/find-run.js';
import { printJson, printNote, printResult } from '../terminal/output.js';
import {
  answerWithText,
  askAtTerminal,
  currentUser,
  describeRequestEnding,
  describeRequest,
  howToAnswer,
  parseArguments,
  shortId,
} from '../terminal/requests.js';
import { isInteractive, Screen } from '../terminal/screen.js';

interface Options extends CommonOptions {
  approve?: boolean;
  args?: string;
  deny?: boolean;
  abort?: boolean;
  reason?: string;
  by?: string;
}

async function review(run: Run<unknown>, connection: Connection, { json, by }: Options): Promise<void> {
  const requests = await run.pending();
  if (json) return printJson(requests);
  if (requests.length === 0) return printNote(`Run ${run.id} waits for no answer.`);
  if (!isInteractive()) {
    for (const request of requests)
      printResult(`${describeRequest(request)}\n${howToAnswer(connection, run.id, request)}`);
    return;
  }
  const screen = new Screen();
  try {
    for (const request of requests) {
      const answered = await askAtTerminal(screen, run, request, { by });
      if (!answered) return;
    }
  } finally {
    screen.close();
  }
}

async function findRequest(run: Run<unknown>, given: string): Promise<HumanRequest> {
  const isMeant = (id: string): boolean => id === given || shortId(id) === given;
  const pending = await run.pending();
  const found = pending.find(({ id }) => isMeant(id));
  if (found) return found;
  let asked: HumanRequest | undefined;
  for await (const event of run.events({ follow: false })) {
    if (event.type === 'request' && isMeant(event.request.id)) asked = event.request;
    if (event.type === 'answered' && isMeant(event.requestId))
      throw new AgentError(
        'AlreadyAnswered',
        `This answer changed nothing. The request is already closed: ${describeRequestEnding(event)}`,
      );
    if (event.type === 'end') throw new AgentError('RunClosed', `Run ${run.id} is already closed.`);
  }
  // A deploy may have reworded it. The run decides whether it is still the same question.
  if (asked?.kind === 'question') return asked;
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
  // A person reads one request, a colleague answers it, and a bare --approve would let the next call run unseen.
  if (given === undefined && decisions > 0) throw new UsageError(`Name the request. "polder answer ${id}" lists them.`);
  if (given !== undefined && decisions !== 1)
    throw new UsageError('After the request, give exactly one of: an answer, --approve, --deny, --abort.');
}

export async function action(
  id: string,
  given: string | undefined,
  text: string | undefined,
  options: Options,
): Promise<void> {
  checkUsage(id, given, text, options);
  await withRun(id, options, async ({ connection, run, serve }) => {
    if (given !== undefined || (isInteractive() && !options.json)) await serve();
    if (given === undefined) return review(run, connection, options);
    const request = await findRequest(run, given);
    const status = await send(run, request, text, options);
    if (options.json) printJson({ id, requestId: request.id, status });
    else
      printNote(
        `Request ${shortId(request.id)} is ${status}. Follow the run with "${connection.commandLine('watch', id)}".`,
      );
  });
}
