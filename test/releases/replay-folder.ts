import { readFileSync } from 'node:fs';
import { expect } from 'vitest';
import { replayRun } from '../../src/operations/replay/replay.js';
import { withReplayer } from '../../src/operations/replay/replayer.js';
import { importRun } from '../../src/record/history-file.js';
import { appOf, historiesIn } from './recorded.js';

/** In one worker, so that what one run leaves in it would show in the next. */
export function expectAllToReplay(folder: string) {
  return withReplayer(appOf(folder), async (replayer) => {
    for (const file of historiesIn(folder)) {
      const run = await importRun(JSON.parse(readFileSync(file, 'utf8')), file, replayer.app.config.dataConverter);
      const { verdict, changes, divergence } = await replayRun(replayer, run);
      expect({ file, verdict, changes, divergence }).toEqual({ file, verdict: 'same', changes: [] });
    }
  });
}
