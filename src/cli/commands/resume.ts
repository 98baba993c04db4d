import { loadApp, type App } from '../../app/load-app.js';
import type { Run } from '../../client/run.js';
import { AgentError } from '../../core/failure.js';
import { isRecord } from '../../core/json.js';
import { counted } from '../../core/text.js';
import type { Settlement } from '../../core/tool.js';
import type { Budget } from '../../core/usage.js';
import type { ResumeOptions } from '../../operations/resume/plan.js';
import { resumeMany, type ResumeFilter, type ResumeManyOptions } from '../../operations/resume/resume-many.js';
import { carryOutResume, planResume } from '../../operations/resume/resume.js';
import { namedValues, readInput, readJson } from '../arguments.js';
import type { CommonOptions } from '../command.js';
import { EXIT, UsageError } from '../exit.js';
import { planText, resumeLine } from '../reports/replay-text.js';
import { withConnection, type Connection } from '../session/connection.js';
import { entryNamed } from '../session/find-run.js';
import { installRuntime } from '../session/worker.js';
import { reportDetached, reportEnding } from '../terminal/follow-run.js';
import { printJson, printNote, printResult, shellWord } from '../terminal/output.js';
import { currentUser } from '../terminal/requests.js';

type Options = CommonOptions &
  Budget &
  Omit<ResumeFilter, 'labels'> &
  Omit<ResumeOptions, 'app' | 'budget' | 'settle' | 'set' | 'results'> & {
    settle?: string[];
    set?: string[];
    result?: string[];
    label?: Record<string, string>;
    concurrency?: number;
    detach?: boolean;
    replay: boolean;
  };

interface Task {
  connection: Connection;
  /** What holds for one run and for many alike. */
  asked: Omit<ResumeOptions, 'settle' | 'repeat'>;
  app: App | undefined;
}

async function appToReplay({ app, set, result }: Options): Promise<App> {
  return loadApp(app).catch((error: unknown) => {
    if (!(error instanceof AgentError)) throw error;
    const advice =
      (set ?? result)
        ? "--set and --result need the app's code, which has the schemas."
        : "With --no-replay the run is resumed without the app's code.";
    throw new AgentError(error.code, `${error.message} ${advice}`);
  });
}

async function settlementsOf(
  run: Run<unknown>,
  given: readonly string[],
  by: string | undefined,
): Promise<ResumeOptions['settle']> {
  const entries = await run.ledger();
  const settlements: Record<string, Settlement & { by?: string }> = {};
  for (const text of given) {
    const [, start, json] = /^([^=]+)=(.*)$/s.exec(text) ?? [];
    const settlement = json?.startsWith('@') ? await readJson(json, 'The --settle') : json && (await readInput(json));
    if (!start || !isRecord(settlement))
      throw new UsageError(
        `--settle takes ENTRY={"happened":false} or ENTRY={"happened":true,"result":…}. Check the shell's quoting, or write ENTRY=@file.`,
      );
    const id = entryNamed(entries, start);
    if (id in settlements) throw new UsageError(`--settle names the entry ${id} twice. Give each entry once.`);
    settlements[id] = { by, ...(settlement as Settlement) };
  }
  return settlements;
}

/** The filters that were given, as they were typed. */
function filterWords({ agent, code, label = {}, since, until }: Options): string[] {
  const single = Object.entries({ agent, code, since: since?.toISOString(), until: until?.toISOString() });
  return [
    ...single.flatMap(([name, value]) => (value === undefined ? [] : [`--${name} ${shellWord(value)}`])),
    ...Object.entries(label).map((pair) => `--label ${shellWord(pair.join('='))}`),
  ];
}

function refuseMisuse(ids: readonly string[], options: Options): void {
  const filters = filterWords(options);
  if (ids.length === 0 && filters.length === 0)
    throw new UsageError('Give the id of a run, or choose runs with --agent, --code, --label, --since or --until.');
  if (ids.length > 0 && filters.length > 0)
    throw new UsageError(`Give either ids or ${filters.join(' ')}, and not both.`);
  if (ids.length !== 1 && (options.settle ?? options.repeat))
    throw new UsageError('--settle and --repeat say what you have found out about one run. Give its id alone.');
  if (!options.replay && (options.set ?? options.result))
    throw new UsageError("--set and --result are checked by the schemas in the app's code. Leave out --no-replay.");
}

async function resumeOne(id: string, { connection, asked, app }: Task, options: Options): Promise<void> {
  const { client } = connection.client;
  const run = connection.client.get(id);
  const settle = options.settle && (await settlementsOf(run, options.settle, asked.by));
  const prepared = await planResume(client, id, { ...asked, repeat: options.repeat, settle }, app);
  const { plan } = prepared;
  if (options.dryRun) return options.json ? printJson(plan) : printResult(planText(plan));
  if (!options.detach) await connection.needWorker(plan.taskQueue);
  printNote(planText(plan));
  await carryOutResume(client, prepared);
  if (options.detach) reportDetached(run, connection, options);
  else await reportEnding(run, connection, options, { sinceResume: true });
}

/** It waits for none of them, since any may wait for days. */
async function resumeSeveral(
  ids: readonly string[],
  { connection, asked, app }: Task,
  options: Options,
): Promise<void> {
  const { client, taskQueue } = connection.client;
  const { dryRun = false, json, concurrency } = options;
  let total = 0;
  const onProgress: ResumeManyOptions['onProgress'] = (outcome, progress) => {
    ({ total } = progress);
    (json ? printNote : printResult)(`[${progress.done}/${total}] ${resumeLine(outcome, dryRun)}`);
  };
  const runs = ids.length > 0 ? ids : { ...options, labels: options.label };
  const batch = { ...asked, dryRun, concurrency, onProgress, signal: connection.signal };
  const { runs: outcomes } = await resumeMany(client, taskQueue, runs, batch, app);
  if (json) printJson({ runs: outcomes });
  if (outcomes.length === 0)
    return printNote(`No run to resume on the task queue "${taskQueue}" fits ${filterWords(options).join(' ')}.`);

  const resumed = outcomes.filter(({ ok }) => ok).length;
  const counts = [`${dryRun ? 'Would resume' : 'Resumed'} ${resumed} of ${counted(total, 'run')}`];
  if (resumed < outcomes.length) counts.push(`${outcomes.length - resumed} refused`);
  if (outcomes.length < total) counts.push(`${total - outcomes.length} not tried`);
  printNote(`${counts.join(', ')}.`);
  if (resumed < total) process.exitCode = EXIT.failed;
  if (resumed > 0 && !dryRun && connection.server === 'embedded')
    printNote(`They are stored, and move while a worker runs: "${connection.commandLine('dev')}" starts one.`);
}

export async function action(ids: string[], options: Options): Promise<void> {
  refuseMisuse(ids, options);
  const { from, timeout, iterations, modelCalls, tokens, cost, by = currentUser() } = options;
  const set = await namedValues('--set KEY=JSON', options.set);
  const results = await namedValues('--result CALL=JSON', options.result);
  const asked = { from, timeout, iterations, budget: { modelCalls, tokens, cost }, set, results, by };
  const app = options.replay ? await appToReplay(options) : undefined;
  installRuntime();
  await withConnection(options, { app }, (connection) => {
    const [only] = ids;
    const task = { connection, asked, app };
    return only !== undefined && ids.length === 1 ? resumeOne(only, task, options) : resumeSeveral(ids, task, options);
  });
}
