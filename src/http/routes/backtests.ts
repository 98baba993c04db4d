// The reports of back-tests that are saved in the app's folder.
import { readdir, readFile, stat } from 'node:fs/promises';
import { join } from 'node:path';
import { z } from 'zod';
import { AgentError } from '../../core/failure.js';
import { parseJson } from '../../core/json.js';
import { preview } from '../../core/text.js';
import { backtestFolder } from '../../operations/backtest/folder.js';
import type { BacktestReport } from '../../operations/backtest/report.js';
import * as answers from '../answers.js';
import { MAX_LISTED_BACKTESTS } from '../limits.js';
import type { Routes, Site } from '../route.js';
import type { User } from '../user.js';

/** The files by the names of their reports. A report holds the runs of every tenant. */
async function savedReports({ app, user }: Site & { user: User }): Promise<Map<string, string>> {
  if (user.labels)
    throw new AgentError('Forbidden', 'Back-tests are not for a user with labels. Ask someone who has none.');
  if (app.folder === undefined) return new Map();
  const folder = backtestFolder(app.folder);
  const files = await readdir(folder).catch((error: NodeJS.ErrnoException) => {
    if (error.code === 'ENOENT') return [];
    throw error;
  });
  return new Map(
    files.filter((file) => file.endsWith('.json')).map((file) => [file.replace(/\.json$/, ''), join(folder, file)]),
  );
}

export const backtestRoutes: Routes<`GET /api/backtests${'' | '/:name'}`> = {
  'GET /api/backtests': {
    summary: 'List the saved reports of back-tests, the latest first',
    operator: true,
    answer: z.looseObject({ backtests: z.array(z.looseObject({ name: z.string(), savedAt: z.number() })) }),
    async serve(asked) {
      const reports = [...(await savedReports(asked))];
      const saved = await Promise.all(
        reports.map(async ([name, file]) => ({ name, savedAt: (await stat(file)).mtime.getTime() })),
      );
      return { backtests: saved.sort((one, other) => other.savedAt - one.savedAt).slice(0, MAX_LISTED_BACKTESTS) };
    },
  },

  'GET /api/backtests/:name': {
    summary: "Read a back-test's report",
    operator: true,
    answer: answers.backtestReport,
    async serve(asked) {
      const file = (await savedReports(asked)).get(asked.name);
      if (!file)
        throw new AgentError('NotFound', `There is no report ${preview(asked.name)}. Take a name from the list.`);
      const report = parseJson(await readFile(file, 'utf8'));
      if (report) return report.value as BacktestReport;
      throw new AgentError('InvalidInput', `The report ${preview(asked.name)} is damaged. Run the back-test again.`);
    },
  },
};
