import { isOpen, RunLink } from '../../client/run-link.js';
import type { Run } from '../../client/run.js';
import { AgentError } from '../../core/failure.js';
import { printNote } from '../output.js';
import type { Session } from '../session.js';

/** A run that exists. `serve` sees to a worker on its own task queue, if it is open. */
export async function findRun(
  session: Session,
  id: string,
): Promise<{ run: Run<unknown>; open: boolean; serve: () => Promise<void> }> {
  const found = await new RunLink(session.client.client, id).describe();
  const open = isOpen(found);
  return {
    run: session.client.get(id),
    open,
    serve: () => (open ? session.needWorker(found.taskQueue) : Promise.resolve()),
  };
}

/** For commands that go on without a worker. Tells whether there is one. */
export async function noteIfNoWorker(serving: Promise<void>): Promise<boolean> {
  try {
    await serving;
    return true;
  } catch (error) {
    if (!(error instanceof AgentError) || error.code !== 'NoWorker') throw error;
    printNote(error.message);
    return false;
  }
}
