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
export type Outcome = 'plain' | 'ok' | 'failed' | 'mapped ok' | 'mapped failed';

/** Paths are kept apart by outcome, so that `onSuccessful` and `onFailure` can each take their own. Empty if there is no path. */
export type Flow = ReadonlyMap<Outcome, Presence>;

/** The ways out of a node. */
export interface Exits {
  readonly ok: Flow;
  readonly failed: Presence | undefined;
}

export const NO_PATH: Flow = new Map();

export function worst(...presences: readonly (Presence | undefined)[]): Presence | undefined {
  return presences.reduce((one, other) => (!one || (other && other.level > one.level) ? other : one), undefined);
}

export function flowOf(presence: Presence | undefined, outcome: Outcome = 'plain'): Flow {
  return presence ? new Map([[outcome, presence]]) : NO_PATH;
}

export function collapse(flow: Flow): Presence | undefined {
  return worst(...flow.values());
}

export function join(...flows: readonly Flow[]): Flow {
  const joined = new Map<Outcome, Presence>();
  for (const [outcome, presence] of flows.flatMap((flow) => [...flow])) {
    joined.set(outcome, worst(joined.get(outcome), presence) ?? presence);
  }
  return joined;
}

export function mapFlow(flow: Flow, change: (presence: Presence, outcome: Outcome) => Presence): Flow {
  return new Map([...flow].map(([outcome, presence]) => [outcome, change(presence, outcome)]));
}

/** Equal for flows that lead to the same findings. */
export function signature(flow: Flow): string {
  return [...flow]
    .map(([outcome, { level }]) => `${outcome}:${level}`)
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
    ...[...flow].map(([outcome, presence]) =>
      flowOf(presence, outcome === 'ok' || outcome === 'failed' ? `mapped ${outcome}` : outcome),
    ),
  );
}

/** After a test of the author's, which may let through only the outcome that has the key. */
export function tested(flow: Flow, test: string): Flow {
  const attempts = [...flow].filter(([outcome]) => outcome !== 'plain');
  if (attempts.every(([, { level }]) => level === MISSING)) return flow;
  const doubt = `The check cannot tell which outcome of attempt() passes ${test}.`;
  return mapFlow(flow, (presence, outcome) => (outcome === 'plain' ? presence : doubted(presence, doubt)));
}
