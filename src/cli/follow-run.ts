import type { Run } from '../client/run.js';
import { LiveTextView, progressLine } from './people/progress.js';
import { QuestionQueue } from './people/question-queue.js';
import { isInteractive, Screen } from './people/screen.js';
import type { Session } from './session.js';

/**
 * Shows a run's progress on stderr, and in a terminal its live text and its questions. Resolves when
 * the run has ended, however it did, or `signal` aborts.
 */
export async function followRun(run: Run<unknown>, session: Session, signal: AbortSignal): Promise<void> {
  const screen = new Screen();
  const live = process.stderr.isTTY ? new LiveTextView(screen, { dim: true }) : undefined;
  const questions = new QuestionQueue(screen, session, run, { asks: isInteractive });
  try {
    for await (const event of run.events({ signal })) {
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
