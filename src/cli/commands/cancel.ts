import { setTimeout as delay } from 'node:timers/promises';
import type { Command } from 'commander';
import { AgentError } from '../../core/failure.js';
import { defineCommand, notEmpty, type CommonOptions } from '../command.js';
import { printJson, printNote } from '../output.js';
import { withSession } from '../session.js';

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

async function cancel(id: string, options: CommonOptions): Promise<void> {
  const { findRun, noteIfNoWorker } = await import('../people/find-run.js');
  await withSession(options, {}, async (session) => {
    const { run, open, serve } = await findRun(session, id);
    if (!open) throw new AgentError('RunClosed', `Run ${id} is already closed, so there is nothing to cancel.`);
    // Before a worker starts, or it would carry the run on first.
    await run.cancel();
    const status = (await noteIfNoWorker(serve())) ? await statusAfter(run.result()) : 'cancelling';
    if (options.json) printJson({ id, status });
    else printNote(`Run ${id} ${NOTES[status]}.`);
  });
}

export const cancelCommand: Command = defineCommand('cancel', 'Stop a run, its calls and its sub-agents')
  .argument('<id>', "the run's id", notEmpty)
  .action(cancel);
