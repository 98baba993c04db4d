import { setTimeout as delay } from 'node:timers/promises';
import { AgentError } from '../../core/failure.js';
import { blockedText } from '../../operations/inspect/wording.js';
import type { CommonOptions } from '../command.js';
import { noteIfNoWorker, withRun } from '../session/find-run.js';
import { printJson, printNote } from '../terminal/output.js';

/** A `once` tool that ignores its signal holds the run until it returns. */
const PATIENCE_MS = 20_000;

const NOTES = {
  cancelled: 'is cancelled',
  cancelling: 'is asked to stop, and ends when a worker has stopped its calls',
  completed: 'completed before it could be cancelled',
  failed: 'failed before it could be cancelled',
};

function statusAfter(result: Promise<unknown>): Promise<keyof typeof NOTES> {
  const ended = result.then(
    () => 'completed' as const,
    (error: unknown) => {
      if (!(error instanceof AgentError)) throw error;
      return error.code === 'Cancelled' ? 'cancelled' : 'failed';
    },
  );
  return Promise.race([ended, delay(PATIENCE_MS, 'cancelling' as const, { ref: false })]);
}

export async function action(id: string, options: CommonOptions): Promise<void> {
  await withRun(id, options, async ({ run, open, serve }) => {
    if (!open) throw new AgentError('RunClosed', `Run ${id} is already closed, so there is nothing to cancel.`);
    // Before a worker starts, or it would carry the run on first.
    await run.cancel();
    const status = (await noteIfNoWorker(serve())) ? await statusAfter(run.result()) : 'cancelling';
    const blocked = status === 'cancelling' ? (await run.inspect()).blocked : undefined;
    if (options.json) printJson({ id, status, blocked });
    else if (blocked) printNote(`Run ${id} is asked to stop, but it is blocked: ${blockedText(blocked)}`);
    else printNote(`Run ${id} ${NOTES[status]}.`);
  });
}
