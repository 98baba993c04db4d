import type { Run } from '../client/run.js';
import type { HumanRequest } from '../format/people.js';
import { LiveTextView, progressLine } from './people/progress.js';
import { QuestionQueue } from './people/question-queue.js';
import { isInteractive, Screen } from './people/screen.js';
import type { Session } from './session.js';

export interface Following {
  /** Leaves out what the last resume kept, which would look as if it had run again. */
  sinceResume?: boolean;
}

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
 * Shows a run's progress on stderr, and in a terminal its live text and its questions. Resolves when
 * the run has ended, however it did, or `signal` aborts.
 */
export async function followRun(
  run: Run<unknown>,
  session: Session,
  signal: AbortSignal,
  { sinceResume }: Following = {},
): Promise<void> {
  const screen = new Screen();
  const live = process.stderr.isTTY ? new LiveTextView(screen, { dim: true }) : undefined;
  const questions = new QuestionQueue(screen, session, run, { asks: isInteractive });
  try {
    const start = sinceResume ? await lastResume(run, signal) : undefined;
    for (const request of start?.open ?? []) questions.offer(request);
    for await (const event of run.events({ signal, after: start?.after })) {
      live?.take(event);
      questions.take(event);
      const line = progressLine(event);
      if (line) screen.line(line);
    }
  } finally {
    await questions.close();
    screen.close();
  }
}
