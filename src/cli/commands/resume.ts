import { loadApp, type App } from '../../app/load-app.js';
import type { Run } from '../../client/run.js';
import { AgentError } from '../../core/failure.js';
import { isRecord } from '../../core/json.js';
import type { Settlement } from '../../core/tool.js';
import type { Budget } from '../../core/usage.js';
import type { ResumeOptions } from '../../operations/resume/plan.js';
import { carryOutResume, planResume } from '../../operations/resume/resume.js';
import type { CommonOptions } from '../command.js';
import { UsageError } from '../exit.js';
import { readInput, readJson } from '../files.js';
import { planText } from '../reports/replay-text.js';
import { withConnection } from '../session/connection.js';
import { entryNamed } from '../session/find-run.js';
import { installRuntime } from '../session/worker.js';
import { reportDetached, reportEnding } from '../terminal/follow-run.js';
import { printJson, printNote, printResult } from '../terminal/output.js';
import { currentUser } from '../terminal/requests.js';

type Options = CommonOptions &
  Budget &
  Omit<ResumeOptions, 'app' | 'budget' | 'settle'> & { settle?: string[]; detach?: boolean; replay: boolean };

async function appToReplay(folder: string): Promise<App> {
  return loadApp(folder).catch((error: unknown) => {
    if (!(error instanceof AgentError)) throw error;
    throw new AgentError(error.code, `${error.message} With --no-replay the run is resumed without the app's code.`);
  });
}

async function settlementsOf(run: Run<unknown>, given: readonly string[]): Promise<ResumeOptions['settle']> {
  const entries = await run.ledger();
  const settlements: Record<string, Settlement & { by?: string }> = {};
  for (const text of given) {
    const [, start, json] = /^([^=]+)=(.*)$/s.exec(text) ?? [];
    const settlement = json?.startsWith('@') ? await readJson(json, 'The --settle') : json && (await readInput(json));
    if (!start || !isRecord(settlement))
      throw new UsageError(
        `--settle takes ENTRY={"happened":false} or ENTRY={"happened":true,"result":…}. Check the shell's quoting, or write ENTRY=@file.`,
      );
    settlements[entryNamed(entries, start)] = { by: currentUser(), ...(settlement as Settlement) };
  }
  return settlements;
}

export async function action(id: string, options: Options): Promise<void> {
  const { from, timeout, iterations, repeat, modelCalls, tokens, cost } = options;
  const asked = { from, timeout, iterations, repeat, budget: { modelCalls, tokens, cost } };
  const app = options.replay ? await appToReplay(options.app) : undefined;
  installRuntime();
  await withConnection(options, { app }, async (connection) => {
    const { client } = connection.client;
    const settle = options.settle && (await settlementsOf(connection.client.get(id), options.settle));
    const prepared = await planResume(client, id, { ...asked, settle }, app);
    const { plan } = prepared;
    if (options.dryRun) return options.json ? printJson(plan) : printResult(planText(plan));
    if (!options.detach) await connection.needWorker(plan.taskQueue);
    printNote(planText(plan));
    await carryOutResume(client, prepared);
    const run = connection.client.get(id);
    if (options.detach) reportDetached(run, connection, options);
    else await reportEnding(run, connection, options, { sinceResume: true });
  });
}
