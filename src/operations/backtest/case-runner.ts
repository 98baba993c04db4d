// One case, from its recording to its row of the report.
import { Fitting } from '../../app/fit/fit-recording.js';
import { agentNamed, type App } from '../../app/load-app.js';
import { AgentError, describeFailure } from '../../core/failure.js';
import { shorten, toJsonText } from '../../core/text.js';
import { addUsage, NO_USAGE, type UsageTotal } from '../../core/usage.js';
import { decodeValue } from '../../core/values.js';
import { Renames } from '../../graph/renames.js';
import { withCost } from '../../models/models-config.js';
import type { WholeRecording } from '../../record/whole-recording.js';
import { hasHistory } from './blank-recording.js';
import { changesBetween } from './changes.js';
import { estimateRest } from './estimate.js';
import { Withheld } from './live-calls.js';
import type { BacktestCase, BacktestRun, CaseStatus } from './report.js';
import { scoreEquality } from './scorers.js';
import { Scoring, type Scorers } from './scoring.js';
import { playedSide, recordedSide, type Side } from './sides.js';
import type { Case } from './sources.js';
import { everyStep, Trial, type TrialSettings } from './trial.js';

export interface CaseSettings extends TrialSettings {
  readonly trials: number;
  readonly scorers: Scorers;
  /** An earlier report's cases, by id. */
  readonly baseline: ReadonlyMap<string, BacktestCase>;
}

/** `usages`: of the trials that nothing stopped early. */
export type CaseOutcome =
  { row: BacktestCase; usages: UsageTotal[] } | { withheld: Withheld['why']; estimate: UsageTotal };

interface TrialOutcome extends Pick<BacktestCase, 'status' | 'reason' | 'changes' | 'notes'> {
  readonly run: BacktestRun;
  readonly isSimulated: boolean;
  readonly scores: Record<string, number>;
}

const WORST_FIRST: readonly CaseStatus[] = ['failed', 'offRecord', 'changed', 'same'];
const NO_CHANGES: BacktestCase['changes'] = { writes: [], output: false, path: false, requests: [] };
const MAX_RESULT_CHARACTERS = 300;

/** Scorers have seen the whole. A report of a thousand runs cannot hold every page that they read. */
function forReport(run: BacktestRun, isUntouched = false): BacktestRun {
  const calls = run.calls.map((call) => {
    if (isUntouched && call.kind === 'read') return { ...call, result: undefined };
    const text = toJsonText(call.result);
    // A part of a string would keep the whole in memory, so it is copied.
    return text.length > MAX_RESULT_CHARACTERS
      ? { ...call, result: structuredClone(shorten(text, MAX_RESULT_CHARACTERS)) }
      : call;
  });
  return { ...run, calls };
}

function mean(values: readonly number[]): number {
  return values.reduce((sum, value) => sum + value, 0) / values.length;
}

class CaseRun {
  private readonly hasHistory: boolean;
  private readonly input: unknown;
  private readonly scorers: Scorers;
  private readonly scoring: Scoring;
  private trial: Trial | undefined;

  constructor(
    private readonly app: App,
    private readonly settings: CaseSettings,
    private readonly given: Case,
    private readonly before: Side | undefined,
  ) {
    const { id, expected, recording } = given;
    this.hasHistory = hasHistory(recording);
    this.input = decodeValue(recording.state ? recording.state.agentInput : recording.input);
    const isExpected = this.hasNoScorers && expected !== undefined;
    this.scorers = isExpected ? { asExpected: scoreEquality() } : settings.scorers;
    const recorded = this.hasHistory ? before?.run : undefined;
    this.scoring = new Scoring(this.scorers, settings.live, { id, input: this.input, expected, recorded });
  }

  private get hasNoScorers(): boolean {
    return Object.keys(this.settings.scorers).length === 0;
  }

  /** With the migrations that the app declares. A run whose input was refused then is played as it was. */
  private async fitted(): Promise<WholeRecording> {
    const { recording } = this.given;
    if (!this.hasHistory || recording.ending?.failure?.code === 'InvalidInput') return recording;
    for (const step of everyStep(recording))
      if (step.kind === 'agent' && !this.app.agents.has(step.agent)) step.recording = undefined;
    return (await new Fitting(this.app).recording(recording)) as WholeRecording;
  }

  private trouble(trial: Trial, { ending, error }: BacktestRun): Pick<TrialOutcome, 'status' | 'reason'> | undefined {
    if (trial.outage) return { status: 'failed', reason: trial.outage };
    if (ending === 'offRecord')
      return { status: 'offRecord', reason: trial.miss ?? 'It waits for something that the recorded run gave up.' };
    const isNew = error && error.code !== this.before?.run.error?.code;
    return isNew ? { status: 'failed', reason: describeFailure(error) } : undefined;
  }

  private async play(recording: WholeRecording, number: number): Promise<TrialOutcome> {
    const { before } = this;
    const trial = (this.trial = new Trial(agentNamed(this.app, recording.agent), recording, this.settings, number));
    await trial.play();
    const after = playedSide(trial, !this.hasHistory || before?.run.ending === 'waiting');
    const { run, newRequests } = after;
    const open = newRequests.filter(({ action }) => !action);
    let changes = before ? changesBetween(before, after, newRequests) : { ...NO_CHANGES, requests: open };
    if (trial.outage) changes = NO_CHANGES;
    const trouble = this.trouble(trial, run);
    const scores = await this.scoring.score(trouble ? { ...run, ending: 'failed' } : run);
    const fallsShort = !before && Object.values(scores).some((score) => score < 1);
    const hasChanged = changes.output || changes.path || changes.writes.length + changes.requests.length > 0;
    // A payment that nobody is asked about any more is not the same payment.
    const asksLess = changes.requests.some(({ dropped }) => dropped);
    if (before && this.hasNoScorers)
      scores.sameWrites = Number(!trouble && !asksLess && changes.writes.length + open.length === 0);
    const isSimulated = [...trial.sources.values()].includes('simulated');
    const status = hasChanged || fallsShort ? 'changed' : 'same';
    return { status, ...trouble, changes, notes: [...trial.notes], run, isSimulated, scores };
  }

  private async scoresBefore(): Promise<Record<string, number | undefined>> {
    const { before, settings, given } = this;
    const earlier = Object.entries(settings.baseline.get(given.id)?.scores ?? {});
    const scores =
      this.hasHistory && before
        ? await this.scoring.score(before.run)
        : Object.fromEntries(earlier.map(([name, { after }]) => [name, after]));
    return before && this.hasNoScorers ? { ...scores, sameWrites: 1 } : scores;
  }

  private row(fields: Pick<BacktestCase, 'status' | 'trials' | 'scores'> & Partial<BacktestCase>): BacktestCase {
    const { id, recording, expected } = this.given;
    const { status, reason, after, notes = [], ...rest } = fields;
    const isUntouched = status === 'same' && this.hasHistory && !this.trial?.playthrough.hasParted;
    const before = this.before && forReport(this.before.run, isUntouched);
    const late = recording.state ? ['Its oldest histories are gone, so it is played from where the rest begin.'] : [];
    const gaps = this.before?.hasGaps ? ['Its history leaves out some nodes, so its path is not compared.'] : [];
    return {
      ...{ id, agent: recording.agent, status, reason, input: this.input, expected },
      writes: { before: before?.writes ?? [], after: (isUntouched ? before : after)?.writes ?? [] },
      ...{ changes: NO_CHANGES, simulated: false, ...rest, notes: [...late, ...gaps, ...notes] },
      // Most cases are untouched, and then share one object.
      ...{ before, after: isUntouched ? before : after && forReport(after) },
    };
  }

  private async playAll(): Promise<CaseOutcome> {
    const recording = await this.fitted();
    const outcomes: TrialOutcome[] = [];
    do outcomes.push(await this.play(recording, outcomes.length + 1));
    while (this.trial?.isLive && outcomes.length < this.settings.trials);
    const before = await this.scoresBefore();
    const ranked = outcomes.toSorted(
      (one, other) => WORST_FIRST.indexOf(one.status) - WORST_FIRST.indexOf(other.status),
    );
    const worst = ranked[0] as TrialOutcome;
    const { status, reason } = worst;
    // A trial that stopped early must not hide the payment that another one changed.
    const { changes, notes, run, isSimulated, scores } = ranked.find((one) => one.changes.writes.length > 0) ?? worst;
    const paired = Object.keys(scores).map(
      (name) =>
        [
          name,
          this.scoring.fault
            ? { after: 0 }
            : { before: before[name], after: mean(outcomes.map((one) => one.scores[name] ?? 0)) },
        ] as const,
    );
    const { fault } = this.scoring;
    const trials = outcomes.map((one) => (fault ? 'failed' : one.status));
    const wentAsFar = outcomes.filter((one) => !one.reason && one.changes.requests.every(({ action }) => action));
    return {
      row: this.row({
        status: fault ? 'failed' : status,
        reason: fault ? describeFailure(fault) : reason,
        changes,
        notes,
        trials,
        after: run,
        simulated: isSimulated,
        scores: Object.fromEntries(paired),
      }),
      usages: wentAsFar.map((one) => one.run.usage),
    };
  }

  /** It counts against every score, so that a case which cannot be played never helps to pass a gate. */
  private unplayable(error: AgentError): CaseOutcome {
    const names = [...Object.keys(this.scorers), ...(this.before && this.hasNoScorers ? ['sameWrites'] : [])];
    const scores = Object.fromEntries(names.map((name) => [name, { after: 0 }]));
    return {
      row: this.row({ status: 'failed', reason: describeFailure(error), trials: ['failed'], scores }),
      usages: [],
    };
  }

  private estimate({ call }: Withheld): UsageTotal {
    const { prices } = this.app.config;
    const once = this.trial
      ? estimateRest(this.trial, call, (usage, model) => withCost(usage, prices?.[model]))
      : NO_USAGE;
    return Array.from({ length: this.settings.trials }).reduce<UsageTotal>((sum) => addUsage(sum, once), NO_USAGE);
  }

  async outcome(): Promise<CaseOutcome> {
    try {
      return await this.playAll();
    } catch (error) {
      if (error instanceof Withheld) return { withheld: error.why, estimate: this.estimate(error) };
      // A fault of the configuration would be that of every case.
      if (!(error instanceof AgentError) || error.code === 'InvalidConfig' || error.code === 'InvalidApp') throw error;
      return this.unplayable(error);
    }
  }
}

export function caseRunner(app: App, settings: CaseSettings): (given: Case) => Promise<CaseOutcome> {
  const renames = new Map<string, Renames | undefined>();
  function renamesOf(name: string): Renames | undefined {
    const agent = app.agents.get(name);
    if (!renames.has(name)) renames.set(name, agent && new Renames(agent.strategy));
    return renames.get(name);
  }
  return (given) => {
    const earlier = settings.baseline.get(given.id)?.after;
    const before = hasHistory(given.recording) ? recordedSide(given.recording, renamesOf) : earlier && { run: earlier };
    return new CaseRun(app, settings, given, before).outcome();
  };
}
