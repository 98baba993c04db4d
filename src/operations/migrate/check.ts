// `check --open-runs`: which runs are safe under this code, which need `migrate`, and which cannot move.
import type { Client } from '@temporalio/client';
import { AgentError } from '../../core/failure.js';
import type { GraphProblem } from '../../graph/validate.js';
import { checkOpenRuns, type OpenRunsReport } from '../replay/replay.js';
import type { Replayer } from '../replay/replayer.js';
import { openRunIds, prepare, readOpenSegments, refusalText, type Planner } from './plan.js';
import type { RunMigration } from './report.js';
import { Warnings } from './warnings.js';

type Judged = Pick<RunMigration, 'id' | 'reason'>;

/** Sub-agents count with their runs, and pinned runs are in none of the three. */
export interface DeployReport extends OpenRunsReport {
  safe: string[];
  needsMigrate: Judged[];
  cannotMove: Judged[];
}

export async function checkDeploy(
  client: Client,
  taskQueue: string,
  replayer: Replayer,
): Promise<{ report: DeployReport; warnings: GraphProblem[] }> {
  const { app } = replayer;
  const replayed = await checkOpenRuns(client, taskQueue, replayer);
  const report: DeployReport = { ...replayed, safe: [], needsMigrate: [], cannotMove: [] };
  const broken = new Map(replayed.broken.map((run) => [run.id, run]));
  const warnings = new Warnings();
  const planner: Planner = {
    client,
    app,
    warnings,
    options: {},
    divergenceOf: ({ workflowId }) => broken.get(workflowId),
  };
  for (const id of await openRunIds(client, taskQueue, app)) {
    if (replayed.pinned.includes(id)) continue;
    try {
      const prepared = await prepare(planner, await readOpenSegments(client, id));
      if (typeof prepared === 'string') report.safe.push(id);
      else report.needsMigrate.push({ id, reason: prepared.need.reason });
    } catch (error) {
      if (!(error instanceof AgentError)) throw error;
      if (error.code !== 'RunClosed') report.cannotMove.push({ id, reason: refusalText(error) });
    }
  }
  return { report, warnings: warnings.all(app) };
}
