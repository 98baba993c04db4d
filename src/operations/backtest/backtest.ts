// Plays recorded runs on the code as it is now, and reports what would differ.
import { agentNamed, type App } from '../../app/load-app.js';
import { AgentError } from '../../core/failure.js';
import { preview } from '../../core/text.js';
import type { Budget } from '../../core/usage.js';
import { checkedLabels } from '../../format/labels.js';
import type { ModelGateway } from '../../models/gateway.js';
import type { ModelId } from '../../prompt/messages.js';
import type { RunFilter } from '../../record/run-set.js';
import { refusalOf } from '../many-runs.js';
import { hasHistory } from './blank-recording.js';
import { caseRunner, type CaseOutcome } from './case-runner.js';
import { checkedValues } from './held-values.js';
import { KeptCalls } from './kept-calls.js';
import { LiveCalls } from './live-calls.js';
import type { BacktestReport } from './report.js';
import type { Scorers } from './scoring.js';
import { Sources, type Case, type Server, type Source, type Target } from './sources.js';
import { refuseUnknownTools, type StandIns } from './stand-ins.js';
import { tally, type Outcome } from './tally.js';
import { everyStep } from './trial.js';

/** What to play, and how. The filters choose among a server's runs, or among those that are given. */
export interface BacktestSettings extends RunFilter, StandIns {
  /** A model's id overrides every model. A gateway, such as `scriptedModel`, answers the live calls. */
  model?: ModelId | ModelGateway;
  /** Values that storage holds throughout, by key name. */
  set?: Readonly<Record<string, unknown>>;
  /** Runs a `read` tool where the record lacks its call. */
  liveReads?: boolean;
  /** Reuses no recorded reply. With unchanged code, that shows what the model's noise alone changes. */
  resample?: boolean;
  /** How often a case that asks a model is played. The default is 1. */
  trials?: number;
  scorers?: Scorers;
  /** By how much a mean score may fall, and still be no worse. The default is 0.05. */
  margin?: number;
  /** An earlier report, which gives the cases with no history their before. */
  baseline?: Pick<BacktestReport, 'cases'>;
  /** For the live calls of all cases and judges. The call that reaches it is the last. */
  budget?: Budget;
  /** Makes no live call, and estimates them. */
  dryRun?: boolean;
  /** How many cases at a time. The default is 8. */
  concurrency?: number;
  /** Once it aborts, no other call is begun. */
  signal?: AbortSignal;
  onProgress?: (progress: { done: number; total: number; spent: BacktestReport['spent'] }) => void;
}

const DEFAULTS = { trials: 1, concurrency: 8, margin: 0.05 };

function refuseBadSettings(app: App, settings: BacktestSettings): void {
  const {
    agent,
    labels,
    tools,
    trials,
    concurrency,
    limit,
    margin = 0,
    budget = {},
    scorers = {},
    baseline,
  } = settings;
  const refuse = (name: string, wanted: string, given: unknown): never => {
    throw new AgentError('InvalidInput', `The option ${name} must be ${wanted}, and is ${preview(given)}.`);
  };
  for (const [name, count = 1] of Object.entries({ trials, concurrency, limit }))
    if (!Number.isInteger(count) || count < 1) refuse(name, 'a whole number above 0', count);
  for (const [name, cap = 0] of Object.entries(budget) as [string, number | undefined][])
    if (!['modelCalls', 'tokens', 'cost'].includes(name) || !(cap >= 0))
      refuse('budget', 'amounts of modelCalls, tokens or cost', budget);
  for (const [name, time] of Object.entries({ since: settings.since, until: settings.until }))
    if (time !== undefined && !(time instanceof Date && !Number.isNaN(time.getTime())))
      refuse(name, 'a valid Date', time);
  if (!(margin >= 0 && margin < 1)) refuse('margin', 'a number from 0 to below 1', margin);
  for (const [name, scorer] of Object.entries(scorers))
    if (typeof scorer !== 'function') refuse(`scorers.${name}`, 'a function', scorer);
  if (
    baseline &&
    !(Array.isArray(baseline.cases) && baseline.cases.every((one) => one?.scores && one.id !== undefined))
  )
    throw new AgentError('InvalidInput', 'The baseline is no report of a back-test. Save one with --json.');
  if (agent !== undefined) agentNamed(app, agent);
  checkedLabels(labels);
  refuseUnknownTools(app, tools);
}

/** Takes no more cases than `limit`, and a run again only if it has gone further: a later export may have its payment. */
class Intake {
  /** How far each had come. */
  private readonly runs = new Map<string, number>();
  private readonly ids = new Set<string>();

  constructor(private readonly limit: number = Infinity) {}

  get isFull(): boolean {
    return this.ids.size >= this.limit;
  }

  take({ id, recording, expected }: Case): Case | undefined {
    const { runId } = recording.base;
    if (!hasHistory(recording) && this.ids.has(id))
      throw new AgentError('InvalidInput', `Another case has the id ${preview(id)}. Give each its own.`);
    const progress = recording.ticks.length + everyStep(recording).length;
    if (this.isFull || progress <= (this.runs.get(runId || id) ?? -1)) return undefined;
    this.runs.set(runId || id, progress);
    // A workflow id may also have been used again.
    let own = this.ids.has(id) ? `${id} (${runId})` : id;
    for (let number = 2; this.ids.has(own); number++) own = `${id} (${runId}, ${number})`;
    this.ids.add(own);
    return { id: own, recording, expected };
  }
}

/** In the order of the sources. One that gave nothing has a hole. */
async function playAll(
  sources: Sources,
  play: (given: Case) => Promise<CaseOutcome>,
  { concurrency = DEFAULTS.concurrency, limit, signal }: BacktestSettings,
  onDone: () => void,
): Promise<(Outcome | undefined)[]> {
  const intake = new Intake(limit);
  const outcomes: (Outcome | undefined)[] = [];
  const waiting = sources.all();
  let admitted: Promise<unknown> = Promise.resolve();

  async function outcomeOf(source: Source): Promise<Outcome | undefined> {
    // They load side by side, and are taken in their order, so that ids and limits do not depend on timing.
    const admitting = Promise.allSettled([source.load(), admitted]).then(([loaded]) => {
      if (loaded.status === 'rejected') throw loaded.reason;
      return loaded.value && intake.take(loaded.value);
    });
    admitted = admitting;
    let given: Case | undefined;
    try {
      given = await admitting;
    } catch (thrown) {
      const error = refusalOf(thrown);
      if (error.code === 'ServerUnavailable') throw thrown;
      return { source: source.name, error };
    }
    return given && play(given);
  }

  async function lane(): Promise<void> {
    // A lane that leaves this loop ends it for all.
    for await (const source of waiting) {
      if (signal?.aborted || intake.isFull) return;
      const index = outcomes.push(undefined) - 1;
      outcomes[index] = await outcomeOf(source);
      onDone();
    }
  }
  const lanes = await Promise.allSettled(Array.from({ length: concurrency }, lane));
  for (const ended of lanes) if (ended.status === 'rejected') throw ended.reason;
  return outcomes;
}

/** With no targets, it takes the server's runs that fit the filters. */
export async function runBacktest(
  app: App,
  targets: readonly Target[],
  settings: BacktestSettings,
  server?: Server,
): Promise<BacktestReport> {
  refuseBadSettings(app, settings);
  const { model, dryRun = false, signal, baseline, trials = DEFAULTS.trials, margin = DEFAULTS.margin } = settings;
  const held = await checkedValues(app, settings.agent, settings.set ?? {});
  const sources = new Sources(app, targets, settings, server);
  const total = await sources.count();

  const standIn = typeof model === 'object' ? model : undefined;
  const kept = standIn ? undefined : new KeptCalls(app.dir);
  const live = new LiveCalls(app, { standIn, budget: settings.budget, dryRun, signal, kept });
  const spent = (): BacktestReport['spent'] => ({ ...live.spent, kept: live.reused });
  const play = caseRunner(app, {
    ...settings,
    ...{ declared: app.tools, live, held, trials, model: typeof model === 'string' ? model : undefined },
    scorers: (!dryRun && settings.scorers) || {},
    baseline: new Map(baseline?.cases.map((one) => [one.id, one])),
  });
  let done = 0;
  const onDone = (): void => settings.onProgress?.({ done: ++done, total, spent: spent() });
  const outcomes = await playAll(sources, play, settings, onDone).finally(() => live.close());

  const found = outcomes.filter((outcome) => outcome !== undefined);
  const notBegun = signal?.aborted ? total - outcomes.length : 0;
  if (found.length + notBegun === 0) throw sources.noMatch();
  const report = tally(found, { margin, dryRun, notBegun, spent: spent() });
  // Cases that have failed, as in a provider's outage, are worth running again too.
  if (!dryRun && !report.stopped && !live.hasFailed) await kept?.forget();
  return report;
}
