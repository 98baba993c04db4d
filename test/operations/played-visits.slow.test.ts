// Steps must not be withheld from a run whose code is the same.
import { readFileSync } from 'node:fs';
import { basename } from 'node:path';
import { expect, it } from 'vitest';
import { runData } from '../../src/http/run-data.js';
import { importRun } from '../../src/record/history-file.js';
import { appOf, historiesIn } from '../releases/recorded.js';

it.each(['release-1', 'runs', 'ledger', 'business', 'travel', 'checkout'])(
  'knows every step of the recorded runs of %s',
  async (folder) => {
    for (const file of historiesIn(folder)) {
      const { steps } = await runData(await importRun(JSON.parse(readFileSync(file, 'utf8')), file), appOf(folder));
      const reasons = Object.values(steps).flatMap((step) => (step.known ? [] : [step.reason]));
      expect(Object.keys(steps), file).not.toEqual([]);
      // Its node calls Temporal's own `workflowInfo`.
      if (basename(file).startsWith('paused.'))
        expect(reasons[0]).toContain('fails with NodeFailed at cruncher/crunch');
      else expect(reasons, file).toEqual([]);
    }
  },
);
