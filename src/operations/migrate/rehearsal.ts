// Plays a migration in memory, by the rules that the run itself will go by. No write is made, and no run is touched.
import type { App } from '../../app/load-app.js';
import { blame } from '../../core/blame.js';
import { describeFailure, failureOf, type Failure } from '../../core/failure.js';
import type { RunInfo } from '../../core/tool.js';
import { runInfoOf } from '../../format/calls.js';
import { FORMAT } from '../../format/names.js';
import {
  isOpen,
  wasAsked,
  type MadeCall,
  type MigrationOrders,
  type Recording,
  type Step,
} from '../../format/recording.js';
import type { AgentDefinition } from '../../graph/agent-definition.js';
import { unservedReads } from '../../graph/data-flow/ahead.js';
import type { GraphNode } from '../../graph/node.js';
import { Renames } from '../../graph/renames.js';
import { withinLimits } from '../../interpreter/lifecycle.js';
import type { Place } from '../../interpreter/place.js';
import { SwitchedEffects } from '../../interpreter/reenactment/effects.js';
import { wordingOf } from '../../interpreter/reenactment/migration-rules.js';
import { Migration, startFrom } from '../../interpreter/reenactment/migration.js';
import { misfit } from '../../interpreter/reenactment/misfits.js';
import type { Call, CallOf, Reenactment } from '../../interpreter/reenactment/reenactment.js';
import { runAgent } from '../../interpreter/run-agent.js';
import { Run, type RunSettings } from '../../interpreter/run.js';
import { inThePresent, withChance } from '../../memory/chance.js';
import { withHarmlessRejections } from '../../memory/harmless-rejections.js';
import { MemoryScheduler } from '../../memory/scheduler.js';
import { memoryStage, silentEffects } from '../../memory/stage.js';
import type { PlannedStep } from './report.js';

export interface Setting {
  readonly app: App;
  readonly orders: MigrationOrders;
  /** Without it, a branch stops at its first new call. */
  readonly make?: (call: CallOf<'model' | 'read'>, run: RunInfo) => Promise<MadeCall>;
}

/** What came of an agent's part, with those of the sub-agents that it waits for. */
export interface Rehearsal {
  misfit?: Failure;
  /** A read ahead of the run that its storage cannot serve. */
  lacking?: Failure;
  partial: boolean;
  kept: PlannedStep[];
  added: PlannedStep[];
  dropped: PlannedStep[];
  standsAt: PlannedStep[];
  /** See `MigrationRules.misplaced`. */
  misplaced: string[];
  /** The open questions that go on in other words, each with a hash of those. */
  reworded: { node: string; wording: string; was: string; now: string }[];
}

const KINDS: readonly string[] = [
  'model',
  'read',
  'write',
  'approval',
  'question',
  'sleep',
  'message',
  'event',
  'publish',
  'agent',
];

function nameOf(about: Call | Step): string | undefined {
  if ('address' in about) return about.address.topic;
  if (about.kind === 'agent') return typeof about.agent === 'string' ? about.agent : about.agent.name;
  if ('tool' in about) return typeof about.tool === 'string' ? about.tool : about.tool.name;
  return about.kind === 'approval' && about.request.kind === 'approval' ? about.request.call.name : undefined;
}

function planned(about: Call | Step, node: string = 'site' in about ? about.site.node : about.node): PlannedStep[] {
  const name = nameOf(about);
  const isUnasked = about.kind === 'approval' && 'opened' in about && wasAsked(about) === false;
  return KINDS.includes(about.kind) && !isUnasked
    ? [{ kind: about.kind as PlannedStep['kind'], node, ...(name && { name }) }]
    : [];
}

/** The graphs that the run is in, down to the first node that is none. A fork counts as a whole. */
function unservedRead(run: Run, { places }: Reenactment): Failure | undefined {
  const chain: { node: GraphNode; place: Place }[] = [];
  for (const visit of run.active) {
    const entered = places.get(visit);
    if (entered) chain.push(entered);
    if (entered?.node.core.definition.kind !== 'graph') break;
  }
  const { place } = chain.at(-1) ?? {};
  if (!place) return undefined;
  const locals = [...place.locals].flatMap(([name, stored]) => (place.store.get(stored) === undefined ? [] : [name]));
  const stored = [...Object.keys(place.store.shared()), ...locals];
  const [problem] = unservedReads(
    run.agent,
    chain.slice(1).map(({ node }) => node),
    stored,
  );
  const remedy = 'Have a node ahead of the run write it, or list it in optionalReads and read it with get().';
  return (
    problem &&
    misfit(problem.node, `It reads "${problem.key}", which the run has not stored and may come here without. ${remedy}`)
  );
}

function placedUnder(node: string, inner: Rehearsal): Rehearsal {
  const under = <T extends { node?: string }>(item: T): T => ({
    ...item,
    node: [node, item.node ?? []].flat().join('/'),
  });
  const [kept, added, dropped, standsAt] = [inner.kept, inner.added, inner.dropped, inner.standsAt].map((steps) =>
    steps.map(under),
  );
  const { misfit, lacking, reworded } = inner;
  return {
    ...inner,
    misfit: misfit && under(misfit),
    lacking: lacking && under(lacking),
    kept,
    added,
    dropped,
    standsAt,
    reworded: reworded.map(under),
  } as Rehearsal;
}

function joined(one: Rehearsal, other: Rehearsal): Rehearsal {
  return {
    misfit: one.misfit ?? other.misfit,
    lacking: one.lacking ?? other.lacking,
    partial: one.partial || other.partial,
    kept: [...one.kept, ...other.kept],
    added: [...one.added, ...other.added],
    dropped: [...one.dropped, ...other.dropped],
    standsAt: [...one.standsAt, ...other.standsAt],
    misplaced: [...one.misplaced, ...other.misplaced],
    reworded: [...one.reworded, ...other.reworded],
  };
}

function rewording(call: Call, step: Step | undefined): Rehearsal['reworded'] {
  const asked = step?.kind === 'question' ? step.request : undefined;
  if (call.kind !== 'question' || asked?.kind !== 'question') return [];
  const wording = wordingOf(call.request);
  const texts = { was: asked.question, now: call.request.question };
  return wording === wordingOf(asked) ? [] : [{ node: call.site.node, wording, ...texts }];
}

/** Past a new call the plan cannot see, and takes the rest of the record to hold. */
function summary(run: Run, { reenactment, rules }: Migration, failure: Failure | undefined): Rehearsal {
  const { script, standing, recording } = reenactment;
  const partial = rules.isCutShort;
  const renames = new Renames(run.agent.strategy);
  const expected = (step: Step): PlannedStep[] => planned(step, renames.find(step.node)?.paths[0]);
  const waiting = [...standing].filter(({ step }) => step?.kind !== 'agent' || !step.recording);
  const unseen = partial ? script.untaken : [];
  return {
    misfit: failure,
    lacking: unservedRead(run, reenactment),
    partial: partial || rules.isGuessing,
    kept: recording.steps
      .filter((step) => step.end && (partial || script.played.has(step)))
      .flatMap((step) => planned(step)),
    added: rules.added.flatMap((call) => planned(call)),
    dropped: partial ? [] : script.untaken.filter((step) => !step.cancelled).flatMap((step) => planned(step)),
    standsAt: [...waiting.flatMap(({ call }) => planned(call)), ...unseen.filter(isOpen).flatMap(expected)],
    misplaced: rules.misplaced,
    reworded: waiting.flatMap(({ call, step }) => rewording(call, step)),
  };
}

export async function rehearse(
  setting: Setting,
  agent: AgentDefinition,
  recording: Recording,
  settings: Omit<RunSettings, 'format'>,
): Promise<Rehearsal> {
  const { app, orders, make } = setting;
  const scheduler = new MemoryScheduler();
  const switched = new SwitchedEffects(silentEffects(scheduler, app.tools));
  const run = new Run(agent, switched.effects, { ...settings, format: FORMAT, extension: recording.extension });
  let unmade: Failure | undefined;
  const migration: Migration = new Migration(run, recording, orders, memoryStage(scheduler), {
    writes: 'guessed',
    make(call) {
      const making = make && inThePresent(() => make(call, runInfoOf(run.owner)));
      making?.catch((error: unknown) => {
        unmade ??= { ...failureOf(blame(error)), node: call.site.node };
        playback.stop();
      });
      return making ?? 'never';
    },
  });
  const { playback, standing } = migration.reenactment;
  switched.play(migration.reenactment, run);

  let failure: Failure | undefined;
  async function play(): Promise<Failure | undefined> {
    const working = scheduler.cancellable(() =>
      withinLimits(run, undefined, () => runAgent(run, startFrom(recording))),
    );
    working.result.catch((error: unknown) => {
      if (migration.rules.isGuessing) migration.rules.isCutShort = true;
      else failure = failureOf(blame(error));
    });
    return migration.play();
  }
  const chance = { now: () => playback.now, random: migration.random };
  const refusal = await withChance(chance, () => withHarmlessRejections(() => scheduler.isCurrent, play));
  const fails =
    failure &&
    misfit(
      failure.node ?? agent.strategy.name,
      `The run would fail with ${describeFailure({ ...failure, node: undefined })}`,
    );
  let whole = summary(run, migration, unmade ?? fails ?? refusal);

  for (const { call, step } of standing) {
    if (whole.misfit || call.kind !== 'agent' || step?.kind !== 'agent' || !step.recording) continue;
    const start = { caller: settings.start?.caller, labels: settings.start?.labels };
    const own = {
      ...settings,
      start,
      scope: step.scope,
      budget: step.budget,
      ledger: call.ledger,
      parentsCaller: call.caller,
    };
    const inner = await rehearse(setting, call.agent, { ...step.recording, input: call.input }, own);
    whole = joined(whole, placedUnder(call.site.node, inner));
  }
  return whole;
}
