// What `run`, `resume` and `watch` show of a run: its progress, and then its ending.
import { setTimeout as delay } from 'node:timers/promises';
import type { Run } from '../../client/run.js';
import { errorOf, messageOf, type Failure } from '../../core/failure.js';
import { toIndentedText } from '../../core/text.js';
import type { HumanRequest } from '../../format/people.js';
import { memoOf } from '../../format/workflow.js';
import type { CommonOptions } from '../command.js';
import { reportError } from '../exit.js';
import type { Connection } from '../session/connection.js';
import { stalled } from '../session/server.js';
import { printJson, printNote, printResult } from './output.js';
import { LiveTextView, progressLine } from './progress.js';
import { RequestQueue } from './requests.js';
import { isInteractive, Screen } from './screen.js';

/** The cursor of the last resume, and the requests that were open there. */
async function lastResume(run: Run<unknown>, signal: AbortSignal): Promise<{ after?: string; open: HumanRequest[] }> {
  const open = new Map<string, HumanRequest>();
  let last: { after?: string; open: HumanRequest[] } = { open: [] };
  for await (const event of run.events({ signal, follow: false })) {
    if (event.type === 'request') open.set(event.request.id, event.request);
    if (event.type === 'answered') open.delete(event.requestId);
    // One with a node is a sub-agent's.
    if (event.type === 'resumed' && event.node === undefined) last = { after: event.cursor, open: [...open.values()] };
  }
  return last;
}

/**
 * Shows a run's progress on stderr, and in a terminal its live text and its requests. Resolves when
 * the run has ended, however it did, or `signal` aborts.
 */
async function followRun(
  run: Run<unknown>,
  connection: Connection,
  signal: AbortSignal,
  sinceResume: boolean,
): Promise<void> {
  const screen = new Screen();
  const live = process.stderr.isTTY ? new LiveTextView(screen, { dim: true }) : undefined;
  const requests = new RequestQueue(screen, connection, run, { asks: isInteractive });
  try {
    // What the last resume kept is left out: it would look as if a payment had been made again.
    const start = sinceResume ? await lastResume(run, signal) : undefined;
    for (const request of start?.open ?? []) requests.offer(request);
    for await (const event of run.events({ signal, after: start?.after })) {
      live?.take(event);
      requests.take(event);
      const line = progressLine(event);
      if (line) screen.line(line);
    }
  } finally {
    await requests.close();
    screen.close();
  }
}

/** How long the last lines of progress may take, once the result is known. */
const CATCH_UP_MS = 5000;

async function noteDemoModels(run: Run<unknown>): Promise<void> {
  const described = await run.handle.describe().catch(() => undefined);
  const { usage } = memoOf(described);
  const demos = Object.keys(usage?.byModel ?? {}).filter((model) => model.startsWith('demo/'));
  if (demos.length === 0) return;
  printNote(
    `The model is the offline demo (${demos.join(', ')}): its replies are canned. For a real one, set a key and name it, such as DEEPSEEK_API_KEY and "--model deepseek/deepseek-flash".`,
  );
}

/** Follows a run to its end, prints its output or failure, and sets the exit code. */
export async function reportEnding(
  run: Run<unknown>,
  connection: Connection,
  { json }: CommonOptions,
  { sinceResume = false }: { sinceResume?: boolean } = {},
): Promise<void> {
  const { id } = run;
  const watch = connection.commandLine('watch', id);
  const following = new AbortController();
  const onInterrupt = (): void => {
    following.abort();
    printNote(
      `Run ${id} stays open. Follow it with "${watch}", or end it with "${connection.commandLine('cancel', id)}".`,
    );
  };
  connection.signal.addEventListener('abort', onInterrupt);
  const followed = followRun(run, connection, following.signal, sinceResume).catch((error: unknown) => {
    if (!following.signal.aborted) printNote(`Progress cannot be shown: ${messageOf(error)}`);
  });
  try {
    const result = run.result().finally(async () => {
      connection.signal.removeEventListener('abort', onInterrupt);
      await Promise.race([followed, delay(CATCH_UP_MS)]);
      await noteDemoModels(run);
    });
    const ends = [result];
    if (connection.server === 'configured') ends.push(stalled(run, connection.client.client, watch, following.signal));
    const output = await Promise.race(ends).finally(() => following.abort());
    connection.signal.throwIfAborted();
    if (json) printJson({ id, status: 'completed', output: output ?? null });
    else if (output !== undefined) printResult(toIndentedText(output));
  } catch (error) {
    connection.signal.throwIfAborted();
    const failure = (error as { failure?: Failure }).failure;
    reportError(failure ? errorOf(failure) : error, { json, id });
  }
}

/** What `--detach` prints. */
export function reportDetached({ id }: Run<unknown>, connection: Connection, { json }: CommonOptions): void {
  if (json) printJson({ id, status: 'running' });
  else printResult(id);
  const watch = connection.commandLine('watch', id);
  printNote(
    connection.server === 'embedded'
      ? `The run is stored, and moves while a worker runs: "${watch}" or "${connection.commandLine('dev')}" starts one.`
      : `Follow it with "${watch}".`,
  );
}
