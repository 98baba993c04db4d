// What went into and came out of each visit of a run. No history holds that, so the run is played again on the app's code.
import type { App } from '../../app/load-app.js';
import { describeFailure, type Failure } from '../../core/failure.js';
import { hashJson } from '../../core/hash.js';
import type { Json } from '../../core/json.js';
import { preview } from '../../core/text.js';
import { decodeValue, encodePayload } from '../../core/values.js';
import { idPrefixOfChild, pathOfVisit } from '../../format/ids.js';
import type { Effects, Reenacting, RunObserver } from '../../interpreter/effects.js';
import type { Place } from '../../interpreter/place.js';
import { everySegment, type StoredRun } from '../../record/stored-run.js';
import { wholeRecording } from '../../record/whole-recording.js';
import { playAsItHappened, type PlayedAsItHappened } from './as-it-happened.js';
import type { Part } from './playthrough.js';

/** A key that a visit changed, the visits inside it included. A side is absent where the key had no value. */
export interface StorageChange {
  key: string;
  before?: unknown;
  after?: unknown;
}

export interface PlayedVisit {
  input: unknown;
  /** `open`: the record ends inside this visit. */
  ending: 'returned' | 'failed' | 'open';
  output?: unknown;
  error?: Failure;
  changes: StorageChange[];
}

export interface PlayedVisits {
  /** By the ids that the run's clients know. Only those whose values are the run's own. */
  visits: Map<string, PlayedVisit>;
  /** Why others are missing. */
  limit?: { why: 'codeChanged' | 'notReached'; reason: string };
}

type Values = Record<string, Json>;

const DRAWS = 'The code draws random numbers, which no history holds. So the values from there on cannot be told.';

/** A copy, since the node may change it. An edge may hand a node what cannot be stored. */
function shown(value: unknown): unknown {
  try {
    return decodeValue(encodePayload(value, 'The value'));
  } catch {
    return '(a value that cannot be stored)';
  }
}

function changesBetween(before: Values, after: Values): StorageChange[] {
  const [old, now] = [new Map(Object.entries(before)), new Map(Object.entries(after))];
  return [...new Set([...old.keys(), ...now.keys()])]
    .filter((key) => old.get(key) !== now.get(key) && JSON.stringify(old.get(key)) !== JSON.stringify(now.get(key)))
    .map((key) => ({ key, before: decodeValue(old.get(key)), after: decodeValue(now.get(key)) }));
}

function idPrefixOf({ descent, recording }: Part): string {
  if (!descent) return '';
  const { parent } = descent;
  return idPrefixOf(parent) + idPrefixOfChild(parent.recording.base.workflowId, recording.base.workflowId);
}

class Onlooker {
  readonly visits = new Map<string, PlayedVisit>();
  /** The visits that have not ended, with their storage as they found it. */
  private readonly open = new Map<string, { place: Place; before: Values }>();

  watch(effects: Effects, part: Part): Effects {
    const prefix = idPrefixOf(part);
    const inner = effects.reenacting as Reenacting;
    const entered: Reenacting['entered'] = (node, visit, place) => {
      inner.entered(node, visit, place);
      this.open.set(prefix + visit.id, { place, before: place.store.shared() });
    };
    const observer: RunObserver = {
      nodeStarted: (visit, input) => {
        if (!part.playthrough.hasDrawn)
          this.visits.set(prefix + visit, { input: shown(input), ending: 'open', changes: [] });
      },
      nodeEnded: (visit, result) => {
        const ending = result.ok
          ? ({ ending: 'returned', output: shown(result.value) } as const)
          : ({ ending: 'failed', error: result.error } as const);
        this.close(prefix + visit, part, ending);
      },
    };
    return { ...effects, observers: [observer], reenacting: { ...inner, entered } };
  }

  private close(id: string, { playthrough }: Part, ending: Partial<PlayedVisit> = {}): void {
    const [visit, entered] = [this.visits.get(id), this.open.get(id)];
    this.open.delete(id);
    if (playthrough.hasDrawn) this.visits.delete(id);
    else if (visit && entered)
      Object.assign(visit, ending, { changes: changesBetween(entered.before, entered.place.store.shared()) });
  }

  finish(root: Part): void {
    for (const id of [...this.open.keys()]) this.close(id, root);
  }
}

function otherEnding({ recording: { ending }, result }: Part): string | undefined {
  if (ending?.status !== 'completed' && ending?.status !== 'failed') return undefined;
  if (!result) return 'it does not come to the end that the run had';
  if (result.ok && ending.status === 'completed')
    return hashJson(result.value) === hashJson(ending.output ?? null) ? undefined : 'it ends with another output';
  if (result.ok) return 'it no longer fails';
  return result.error.code === ending.failure?.code ? undefined : `it fails with ${describeFailure(result.error)}`;
}

function differenceIn(part: Part): string | undefined {
  const entered = new Set(part.journal.flatMap((event) => (event.type === 'node' ? [event.visit] : [])));
  const missed = part.recording.journal.find((event) => event.type === 'node' && !entered.has(event.visit));
  if (missed?.type === 'node') return `it does not come to ${part.nodePrefix}${pathOfVisit(missed.visit)}`;
  return otherEnding(part) ?? [...part.subAgents.values()].map(differenceIn).find(Boolean);
}

/** How the code differs from the record, as a clause. */
function differenceOf({ root, parted }: PlayedAsItHappened): string | undefined {
  if (!parted) return differenceIn(root);
  const { part, call } = parted;
  // A run that is open, or was stopped from outside, may not have made its next call yet.
  const isCutShort = !['completed', 'failed'].includes(part.recording.ending?.status ?? '');
  if (isCutShort && part.reenactment.script.untaken.length === 0) return differenceIn(root);
  return `it makes another call at ${part.nodePrefix}${call.site.node}`;
}

/** No model is asked, and no tool runs. */
export async function playedVisits(app: App, run: StoredRun): Promise<PlayedVisits> {
  const changed = (how: string): PlayedVisits => ({
    visits: new Map(),
    limit: {
      why: 'codeChanged',
      reason: `The code is not what this run ran: ${how}. Open the studio on the code of that time.`,
    },
  });
  const agent = app.agents.get(run.last.agent);
  if (!agent) return changed(`it has no agent ${preview(run.last.agent)}`);
  const recording = wholeRecording(run);
  // It would hold this process as it held the worker.
  if (everySegment(run).some(({ overran }) => overran))
    return {
      visits: new Map(),
      limit: { why: 'notReached', reason: 'A node of this run computed for too long, so it is not played again.' },
    };

  const onlooker = new Onlooker();
  const played = await playAsItHappened(agent, recording, {
    tools: app.tools,
    adapt: (effects, part) => onlooker.watch(effects, part),
  });
  onlooker.finish(played.root);
  const { visits } = onlooker;
  if (played.root.playthrough.hasDrawn) return { visits, limit: { why: 'notReached', reason: DRAWS } };
  // A value may have changed long before any call shows it, so no earlier visit can be vouched for either.
  const difference = differenceOf(played);
  return difference === undefined ? { visits } : changed(difference);
}
