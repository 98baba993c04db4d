import { setTimeout as delay } from 'node:timers/promises';
import type { Run } from '../client/run.js';
import { printNote } from './output.js';
import type { Session } from './session.js';
import { terminalLine } from './terminal-text.js';

/** Shows a run's progress on stderr. Resolves when the run has ended, however it did, or `signal` aborts. */
export async function followRun(run: Run<unknown>, _session: Session, signal: AbortSignal): Promise<void> {
  let ended = false;
  void run
    .result()
    .catch(() => undefined)
    .then(() => (ended = true));
  let shown: string[] = [];
  while (!ended && !signal.aborted) {
    const { position } = await run.status();
    for (const path of position) if (!shown.includes(path)) printNote(`→ ${terminalLine(path)}`);
    shown = position;
    await delay(100);
  }
}
