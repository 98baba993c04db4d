// What went into and came out of each visit of a run. No history holds that, so the run is played again on the app's code.
import type { App } from '../../app/load-app.js';
import { describeFailure, type Failure } from '../../core/failure.js';
import { hashJson } from '../../core/hash.js';
import type { Json } from '../../core/json.js';
import { preview, shorten } from '../../core/text.js';
import { decodeValue } from '../../core/values.js';
import { idPrefixOfChild, pathOfVisit } from '../../format/ids.js';
import type { JournalEvent } from '../../format/journal.js';
import { observedValue } from '../../format/observations.js';
import type { Effects, Reenacting, RunObserver } from '../../interpreter/effects.js';
import type { Place } from '../../interpreter/place.js';
import type { WholeRecording } from '../../record/whole-recording.js';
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
  /** By the ids that the run's clients know. */
  visits: Map<string, PlayedVisit>;
  /** Why there are none. */
  limit?: { why: 'noApp' | 'codeChanged' | 'notReached'; reason: string };
}

type Values = Record<string, Json>;

/** A copy, since the node may change it. */
const shown = (value: unknown): unknown => decodeValue(observedValue(value));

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
        this.visits.set(prefix + visit, { input: shown(input), ending: 'open', changes: [] });
      },
      nodeEnded: (visit, result) => {
        const ending = result.ok
          ? ({ ending: 'returned', output: shown(result.value) } as const)
          : ({ ending: 'failed', error: result.error } as const);
        this.close(prefix + visit, ending);
      },
    };
    return { ...effects, observers: [observer], reenacting: { ...inner, entered } };
  }

  private close(id: string, ending: Partial<PlayedVisit> = {}): void {
    const [visit, entered] = [this.visits.get(id), this.open.get(id)];
    this.open.delete(id);
    if (visit && entered)
      Object.assign(visit, ending, { changes: changesBetween(entered.before, entered.place.store.shared()) });
  }

  finish(): void {
    for (const id of [...this.open.keys()]) this.close(id);
  }
}

function otherEnding({ recording: { ending }, result }: Part): string | undefined {
  if (ending?.status !== 'completed' && ending?.status !== 'failed') return undefined;
  if (!result) return 'it does not come to the end that the run had';
  if (!result.ok) return undefined;
  if (ending.status === 'failed') return 'it no longer fails';
  return hashJson(result.value) === hashJson(ending.output ?? null) ? undefined : 'it ends with another output';
}

/** A sub-agent that is left in mid-run is cancelled, whatever its record says. */
function otherFailure({ recording: { ending }, result }: Part): string | undefined {
  if (result?.ok !== false || result.error.code === 'Cancelled') return undefined;
  const { code, node } = result.error;
  const isRecorded = code === ending?.failure?.code && (ending.failure.node ?? node) === node;
  return isRecorded ? undefined : `it fails with ${shorten(describeFailure(result.error), 300).replace(/\.$/, '')}`;
}

function missedNode({ journal, recording, nodePrefix }: Part): string | undefined {
  const entered = new Set(journal.flatMap((event) => (event.type === 'node' ? [event.visit] : [])));
  const missed = recording.journal.find((event) => event.type === 'node' && !entered.has(event.visit));
  return missed?.type === 'node' ? `it does not come to ${nodePrefix}${pathOfVisit(missed.visit)}` : undefined;
}

/** What a run has told its user or its watchers is the only trace of many values. An open one may not have recorded the last. */
function otherWords({ journal, recording, nodePrefix }: Part): string | undefined {
  const wordsOf = (event: JournalEvent): string | undefined => {
    if (event.type === 'reply') return hashJson([event.visit, event.text]);
    const isOwn = event.type === 'custom' && !event.name.startsWith('polder.');
    return isOwn ? hashJson([event.visit, event.name, event.data]) : undefined;
  };
  const said = new Set(journal.map(wordsOf)).add(undefined);
  const unsaid = recording.journal.find((event) => !said.has(wordsOf(event)));
  return unsaid && 'visit' in unsaid
    ? `it says something else at ${nodePrefix}${pathOfVisit(unsaid.visit)}`
    : undefined;
}

function differenceIn(part: Part): string | undefined {
  const own = otherFailure(part) ?? missedNode(part) ?? otherWords(part) ?? otherEnding(part);
  return own ?? [...part.subAgents.values()].map(differenceIn).find(Boolean);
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

function otherCode(how: string): PlayedVisits {
  const reason = `Played again, the code does not do what this run did: ${how}. Use the code of that time.`;
  return { visits: new Map(), limit: { why: 'codeChanged', reason } };
}

/** It runs the app's nodes in the thread that calls it. */
export async function playedVisits(app: App, name: string, recording: WholeRecording): Promise<PlayedVisits> {
  const agent = app.agents.get(name);
  if (!agent) return otherCode(`it has no agent ${preview(name)}`);

  const onlooker = new Onlooker();
  const adapt = (effects: Effects, part: Part): Effects => onlooker.watch(effects, part);
  const played = await playAsItHappened(agent, recording, { tools: app.tools, adapt });
  onlooker.finish();
  // A value may have changed long before any call shows it, so no earlier visit can be vouched for either.
  const difference = differenceOf(played);
  return difference === undefined ? { visits: onlooker.visits } : otherCode(difference);
}
