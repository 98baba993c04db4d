// `polder check --open-runs`.
import type { App } from '../app/load-app.js';
import { checkOpenRuns, type OpenRunsReport } from '../operations/replay/open-runs.js';
import { createReplayer } from '../operations/replay/replayer.js';
import type { CommonOptions } from './command.js';
import { withSession } from './session.js';
import { installRuntime } from './worker-logs.js';

export function examineOpenRuns(options: CommonOptions, app: App): Promise<OpenRunsReport> {
  installRuntime();
  return withSession(options, { app }, async ({ client }) =>
    checkOpenRuns(client.client, client.taskQueue, await createReplayer(app)),
  );
}
