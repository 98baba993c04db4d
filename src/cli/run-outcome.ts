// How `run` and `resume` end.
import { setTimeout as delay } from 'node:timers/promises';
import type { Run } from '../client/run.js';
import { errorOf, messageOf, type Failure } from '../core/failure.js';
import { toText } from '../core/text.js';
import { memoOf } from '../format/workflow.js';
import type { CommonOptions } from './command.js';
import { reportError } from './exit.js';
import type { Following } from './follow-run.js';
import { printJson, printNote, printResult } from './output.js';
import type { Session } from './session.js';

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

/** Follows a run to its end, prints its output or failure, and sets the exit code. Tells whether it completed. */
export async function reportOutcome(
  run: Run<unknown>,
  session: Session,
  { json }: CommonOptions,
  shown?: Following,
): Promise<boolean> {
  const { followRun } = await import('./follow-run.js');
  const { stalled } = await import('./pollers.js');
  const { id } = run;
  const following = new AbortController();
  const onInterrupt = (): void => {
    following.abort();
    printNote(
      `Run ${id} stays open. Follow it with "${session.commandLine('watch', id)}", or end it with "${session.commandLine('cancel', id)}".`,
    );
  };
  session.signal.addEventListener('abort', onInterrupt);
  const followed = followRun(run, session, following.signal, shown).catch((error: unknown) => {
    if (!following.signal.aborted) printNote(`Progress cannot be shown: ${messageOf(error)}`);
  });
  try {
    const result = run.result().finally(async () => {
      session.signal.removeEventListener('abort', onInterrupt);
      await Promise.race([followed, delay(CATCH_UP_MS)]);
      await noteDemoModels(run);
    });
    const ends = session.server === 'configured' ? [result, stalled(run, session, following.signal)] : [result];
    const output = await Promise.race(ends).finally(() => following.abort());
    session.signal.throwIfAborted();
    if (json) printJson({ id, status: 'completed', output: output ?? null });
    else if (output !== undefined) printResult(toText(output, 2));
    return true;
  } catch (error) {
    session.signal.throwIfAborted();
    const failure = (error as { failure?: Failure }).failure;
    reportError(failure ? errorOf(failure) : error, { json, id });
    return false;
  }
}

/** What `--detach` prints. */
export function reportDetached({ id }: Run<unknown>, session: Session, { json }: CommonOptions): void {
  if (json) printJson({ id, status: 'running' });
  else printResult(id);
  const watch = session.commandLine('watch', id);
  printNote(
    session.server === 'embedded'
      ? `The run is stored, and moves while a worker runs: "${watch}" or "${session.commandLine('dev')}" starts one.`
      : `Follow it with "${watch}".`,
  );
}
