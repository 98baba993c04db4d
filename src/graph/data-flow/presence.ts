// What is known of each key at one point of a graph, over all the paths that lead there.
import { ALL_KEYS, NO_KEYS, overlap, type Keys } from './keys.js';
import type { Cause, Trail } from './trail.js';

/** Each key's worst case, and a path that shows it. */
export interface Presence {
  /** Not written on every path. */
  readonly absent: Keys;
  /** Those of them that no code can have written. The others are in doubt: the check cannot see into some code. */
  readonly missing: Keys;
  readonly trail: Trail;
}

/** What the value on an edge says about an `attempt()`. A mapped result may still tell, in a way that the check cannot read. */
export type ResultTag = 'plain' | 'ok' | 'failed' | 'mapped ok' | 'mapped failed';

/** Paths are kept apart by tag, so that `onSuccessful` and `onFailure` can each take their own. Empty if there is no path. */
export type Flow = ReadonlyMap<ResultTag, Presence>;

/** The ways out of a node. */
export interface Exits {
  readonly ok: Flow;
  readonly failed: Presence | undefined;
}

export const AT_START: Presence = { absent: ALL_KEYS, missing: ALL_KEYS, trail: {} };
export const NO_PATH: Flow = new Map();
export const NO_EXITS: Exits = { ok: NO_PATH, failed: undefined };

/** One presence for some keys, and another for the rest. */
export function choose(keys: Keys, chosen: Presence, rest: Presence): Presence {
  if (keys === NO_KEYS || chosen === rest) return rest;
  const [one, other] = [chosen.trail, rest.trail];
  return {
    absent: (chosen.absent & keys) | (rest.absent & ~keys),
    missing: (chosen.missing & keys) | (rest.missing & ~keys),
    trail: { earlier: (key) => (overlap(keys, key) ? one : other) },
  };
}

/** The keys that fare worse in the first. */
export function worseIn(one: Presence, other: Presence): Keys {
  return (one.absent & ~other.absent) | (one.missing & ~other.missing);
}

/** For each key, the first in which it fares worst. */
export function worst(...presences: readonly (Presence | undefined)[]): Presence | undefined {
  return presences.reduce(
    (one, other) => (one && other ? choose(worseIn(other, one), other, one) : (one ?? other)),
    undefined,
  );
}

export function flowOf(presence: Presence | undefined, tag: ResultTag = 'plain'): Flow {
  return presence ? new Map([[tag, presence]]) : NO_PATH;
}

export function collapse(flow: Flow): Presence | undefined {
  return worst(...flow.values());
}

export function join(...flows: readonly Flow[]): Flow {
  const joined = new Map<ResultTag, Presence>();
  for (const flow of flows) {
    for (const [tag, presence] of flow) joined.set(tag, worst(joined.get(tag), presence) ?? presence);
  }
  return joined;
}

export function mapFlow(flow: Flow, change: (presence: Presence, tag: ResultTag) => Presence): Flow {
  return new Map([...flow].map(([tag, presence]) => [tag, change(presence, tag)]));
}

/** The keys for which two flows may lead to different findings. */
export function differing(one: Flow, other: Flow): Keys {
  let keys = one.size === other.size ? NO_KEYS : ALL_KEYS;
  for (const [tag, { absent, missing }] of one) {
    const twin = other.get(tag);
    keys |= twin ? (absent ^ twin.absent) | (missing ^ twin.missing) : ALL_KEYS;
  }
  return keys;
}

export function through(presence: Presence, step: string): Presence {
  return { ...presence, trail: { earlier: presence.trail, step } };
}

export function written({ absent, missing, trail }: Presence, keys: Keys): Presence {
  return { absent: absent & ~keys, missing: missing & ~keys, trail };
}

export function removed(presence: Presence, keys: Keys, cause: string): Presence {
  if (keys === NO_KEYS) return presence;
  return because(
    { absent: presence.absent | keys, missing: presence.missing | keys, trail: presence.trail },
    keys,
    cause,
  );
}

/** Gives the absence of some keys a cause. */
export function because(presence: Presence, among: Keys, cause: Cause): Presence {
  const keys = presence.absent & among;
  return keys === NO_KEYS ? presence : { ...presence, trail: { earlier: presence.trail, keys, cause } };
}

export function doubted(presence: Presence, doubt: string, among: Keys = ALL_KEYS): Presence {
  const keys = presence.missing & among;
  if (keys === NO_KEYS) return presence;
  return { ...presence, missing: presence.missing & ~keys, trail: { earlier: presence.trail, keys, doubt } };
}

/** After code that has the context and no contract. */
export function afterOpaque(presence: Presence, code: string, remedy: string): Presence {
  return doubted(presence, `Only ${code}, which has no contract, could have written it. ${remedy}`);
}

/** After a function of the author's has replaced the value. */
export function mapped(flow: Flow): Flow {
  return join(
    ...[...flow].map(([tag, presence]) => flowOf(presence, tag === 'ok' || tag === 'failed' ? `mapped ${tag}` : tag)),
  );
}

/** After a test of the author's, which may let through only the result that has the key. */
export function tested(flow: Flow, test: string): Flow {
  let inSome = NO_KEYS;
  for (const [tag, { missing }] of flow) if (tag !== 'plain') inSome |= ~missing;
  if (inSome === NO_KEYS) return flow;
  const doubt = `The check cannot tell which outcome of attempt() passes ${test}.`;
  return mapFlow(flow, (presence, tag) => (tag === 'plain' ? presence : doubted(presence, doubt, inSome)));
}
