// What is known of one key at one point of a graph, over all the paths that lead there.

export const WRITTEN = 0;
/** Absent unless code that the check cannot see into says otherwise. */
const UNSURE = 1;
export const MISSING = 2;

/** The worst case, and a path that shows it. */
export interface Presence {
  readonly level: typeof WRITTEN | typeof UNSURE | typeof MISSING;
  readonly trail: readonly string[];
  /** Why it is absent and what to do, where there is more to say than that nothing wrote it. */
  readonly cause?: string;
  readonly doubt?: string;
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

export const NO_PATH: Flow = new Map();

export function worst(...presences: readonly (Presence | undefined)[]): Presence | undefined {
  return presences.reduce((one, other) => (!one || (other && other.level > one.level) ? other : one), undefined);
}

export function flowOf(presence: Presence | undefined, tag: ResultTag = 'plain'): Flow {
  return presence ? new Map([[tag, presence]]) : NO_PATH;
}

export function collapse(flow: Flow): Presence | undefined {
  return worst(...flow.values());
}

export function join(...flows: readonly Flow[]): Flow {
  const joined = new Map<ResultTag, Presence>();
  for (const [tag, presence] of flows.flatMap((flow) => [...flow])) {
    joined.set(tag, worst(joined.get(tag), presence) ?? presence);
  }
  return joined;
}

export function mapFlow(flow: Flow, change: (presence: Presence, tag: ResultTag) => Presence): Flow {
  return new Map([...flow].map(([tag, presence]) => [tag, change(presence, tag)]));
}

/** Equal for flows that lead to the same findings. */
export function signature(flow: Flow): string {
  return [...flow]
    .map(([tag, { level }]) => `${tag}:${level}`)
    .sort()
    .join();
}

export function through(presence: Presence, step: string): Presence {
  return { ...presence, trail: [...presence.trail, step] };
}

export function written({ trail }: Presence): Presence {
  return { level: WRITTEN, trail };
}

export function missing({ trail }: Presence, cause: string): Presence {
  return { level: MISSING, trail, cause };
}

/** Gives an absence a cause. */
export function because(presence: Presence, cause: string): Presence {
  return presence.level === WRITTEN ? presence : { ...presence, cause };
}

export function doubted(presence: Presence, doubt: string): Presence {
  return presence.level === MISSING ? { ...presence, level: UNSURE, doubt } : presence;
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
  const attempts = [...flow].filter(([tag]) => tag !== 'plain');
  if (attempts.every(([, { level }]) => level === MISSING)) return flow;
  const doubt = `The check cannot tell which outcome of attempt() passes ${test}.`;
  return mapFlow(flow, (presence, tag) => (tag === 'plain' ? presence : doubted(presence, doubt)));
}
