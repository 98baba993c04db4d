// `migrate`: each run is planned, and moved if it needs that and can.
import { setTimeout as delay } from 'node:timers/promises';
import type { Client } from '@temporalio/client';
import { refuseInvalidApp } from '../../app/check-app.js';
import { DirectCalls } from '../../app/direct-calls.js';
import type { App } from '../../app/load-app.js';
import { AgentError } from '../../core/failure.js';
import { suggestion } from '../../core/text.js';
import { forEachRun, type RunOutcome } from '../many-runs.js';
import { replaySegment } from '../replay/replay.js';
import { withReplayer } from '../replay/replayer.js';
import { underLock } from '../run-lock.js';
import { callInFlight, makeNewCalls, reset, untilTakenUp } from './move.js';
import {
  openRunIds,
  prepare,
  readOpenSegments,
  refusalText,
  type OpenSegments,
  type Planner,
  type Prepared,
} from './plan.js';
import type { MigrateOptions, MigrationReport, RunMigration } from './report.js';
import { Warnings } from './warnings.js';

/** For a call in flight to end, and for a run to stand still. */
const BUSY_PATIENCE_MS = 5_000;
const WORKER_PATIENCE_MS = 20_000;
const POLL_MS = 250;

type Verdict = Omit<RunMigration, 'id'>;

/** `needWorker` is called when a run has been reset. */
export type Migrating = Omit<MigrateOptions, 'app'> & { needWorker?: (taskQueue: string) => Promise<void> };

class Migrator {
  private hasWorker = true;

  constructor(
    private readonly planner: Planner,
    private readonly calls: DirectCalls,
    private readonly options: Migrating,
  ) {}

  /** Undefined if the run has moved meanwhile. */
  private async move(segments: OpenSegments, prepared: Prepared): Promise<Verdict | undefined> {
    const { client } = this.planner;
    const [tip] = segments;
    const plan = await makeNewCalls(this.planner, this.calls, tip, prepared);
    const runId = await reset(client, segments, prepared);
    if (runId === undefined) return undefined;
    await this.options.needWorker?.(tip.taskQueue);
    this.hasWorker &&= await untilTakenUp(client, tip.workflowId, runId, WORKER_PATIENCE_MS);
    const reason = prepared.need.reason + (this.hasWorker ? '' : ' It goes on when a worker takes it up.');
    return { status: 'migrated', ...prepared.need, reason, plan };
  }

  async migrate(id: string): Promise<Verdict> {
    const { client } = this.planner;
    for (let giveUpAt: number | undefined; ; await delay(POLL_MS)) {
      const segments = await readOpenSegments(client, id);
      const prepared = await prepare(this.planner, segments);
      if (typeof prepared === 'string') return { status: 'unchanged', reason: prepared };

      const busy = await callInFlight(client, segments);
      if (!busy && this.options.dryRun) return { status: 'migratable', ...prepared.need, plan: prepared.plan };
      const moved = busy
        ? { value: undefined }
        : await underLock(client, segments[0].runId, () => this.move(segments, prepared));
      if (moved?.value) return moved.value;
      // Whoever holds the lock is migrating it, and frees the lock in the end.
      if (!moved) continue;
      giveUpAt ??= Date.now() + BUSY_PATIENCE_MS;
      if (Date.now() >= giveUpAt)
        throw new AgentError('RunOpen', `It is busy: ${busy ?? 'it does not stand still'}. Try again when it waits.`);
    }
  }
}

function migrationOf(outcome: RunOutcome<Verdict>): RunMigration {
  const { id } = outcome;
  if (outcome.ok) return { id, ...outcome.value };
  return { id, status: 'refused', reason: refusalText(outcome.error), node: outcome.error.node };
}

function refuseBadOptions({ ids = [], all = false, allow = [] }: MigrateOptions, { tools, agents }: App): void {
  if (all === ids.length > 0)
    throw new AgentError('InvalidInput', 'Name the runs to migrate, or ask for all of them, and not both.');
  const names = [...tools.keys(), ...agents.keys()];
  for (const name of allow) {
    // It may be a topic, which an app does not list.
    const near = names.includes(name) ? '' : suggestion(name, names);
    if (near) throw new AgentError('InvalidInput', `The app has no tool "${name}" to allow.${near}`);
  }
}

export function migrateRuns(
  client: Client,
  taskQueue: string,
  appOrFolder: App | string,
  options: Migrating,
): Promise<MigrationReport> {
  return withReplayer(appOrFolder, async (replayer) => {
    const { app } = replayer;
    refuseInvalidApp(app);
    refuseBadOptions(options, app);
    const divergenceOf: Planner['divergenceOf'] = async (segment) =>
      (await replaySegment(replayer, segment)).divergence;
    const calls = new DirectCalls(app);
    const warnings = new Warnings();
    const migrator = new Migrator({ client, app, options, warnings, divergenceOf }, calls, options);
    try {
      const { concurrency, signal, onProgress } = options;
      const ids = options.all ? await openRunIds(client, taskQueue, app) : (options.ids ?? []);
      // A listing lags, and a run that has ended meanwhile needs nothing.
      const migrate = (id: string): Promise<Verdict> =>
        migrator.migrate(id).catch((error: unknown) => {
          if (options.all && error instanceof AgentError && error.code === 'RunClosed')
            return { status: 'unchanged', reason: 'It has ended.' };
          throw error;
        });
      const outcomes = await forEachRun(ids, migrate, {
        concurrency,
        signal,
        onProgress: (outcome, progress) => onProgress?.(migrationOf(outcome), progress),
      });
      return { runs: outcomes.map(migrationOf), warnings: warnings.all(app) };
    } finally {
      await calls.close();
    }
  });
}
