// What a migration would do to a run and its sub-agents, from playing it in memory. No run is touched.
import type { Failure } from '../../core/failure.js';
import { isOpen, wasAsked, type Step } from '../../format/recording.js';
import { unservedReads } from '../../graph/data-flow/ahead.js';
import type { GraphNode } from '../../graph/node.js';
import { Renames } from '../../graph/renames.js';
import type { Place } from '../../interpreter/place.js';
import { misfit } from '../../interpreter/reenactment/misfits.js';
import type { Call, Reenactment } from '../../interpreter/reenactment/reenactment.js';
import type { Run } from '../../interpreter/run.js';
import { playPart, type Part, type PlayedPart, type Setting } from './play-part.js';
import type { PlannedStep } from './report.js';
import { rewordingsIn, type Rewording } from './rewordings.js';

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
  reworded: Rewording[];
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

/** Past a new call the plan cannot see, and takes the rest of the record to hold. */
function summary({ run, migration: { reenactment, rules }, failure }: PlayedPart): Omit<Rehearsal, 'reworded'> {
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
  };
}

export async function rehearse(setting: Setting, part: Part): Promise<Rehearsal> {
  const { settings } = part;
  const played = await playPart(setting, part);
  let whole: Rehearsal = { ...summary(played), reworded: await rewordingsIn(setting, part, played) };

  for (const { call, step } of played.migration.reenactment.standing) {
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
    const inner = await rehearse(setting, {
      agent: call.agent,
      recording: { ...step.recording, input: call.input },
      settings: own,
    });
    whole = joined(whole, placedUnder(call.site.node, inner));
  }
  return whole;
}
