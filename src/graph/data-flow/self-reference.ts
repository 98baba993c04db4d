// A graph that contains itself is first assumed not to return, and walked again until the assumption holds.
import type { GraphDefinition } from '../graph.js';
import type { Recursion } from '../recursion.js';
import { NO_KEYS, overlap, type Keys } from './keys.js';
import { differing, flowOf, join, mapFlow, NO_EXITS, worst, written, type Exits, type Flow } from './presence.js';

interface OpenWalk {
  readonly start: Flow;
  readonly keys: Keys;
  assumed: Exits;
  used: boolean;
}

/** What is known, and what `exits` say of some keys. */
function adding(known: Exits, { ok, failed }: Exits, keys: Keys): Exits {
  const own = mapFlow(ok, (presence) => written(presence, ~keys));
  return { ok: join(known.ok, own), failed: worst(known.failed, failed && written(failed, ~keys)) };
}

export class SelfReferences {
  /** How often a graph has been entered from inside itself. */
  count = 0;
  private readonly open = new Map<GraphDefinition, OpenWalk[]>();
  /** Where the last walk ended. To begin there saves the rounds of a graph inside another, which would multiply. */
  private readonly found = new Map<GraphDefinition, Map<string, Exits>>();

  /**
   * Only the keys that arrive as they have not in any open walk of this graph are given to `walk`. `visit` is equal for
   * entries at one path in one situation.
   */
  *enter(
    graph: GraphDefinition,
    visit: () => string,
    start: Flow,
    among: Keys,
    walk: (keys: Keys) => Recursion<Exits>,
  ): Recursion<Exits> {
    const walks = this.open.get(graph) ?? [];
    if (walks.length > 0) this.count++;
    let known = NO_EXITS;
    let keys = among;
    for (const outer of walks) {
      const alike = keys & outer.keys & ~differing(start, outer.start);
      if (alike === NO_KEYS) continue;
      outer.used = true;
      known = adding(known, outer.assumed, alike);
      keys &= ~alike;
    }
    if (keys === NO_KEYS) return known;

    const id = (): string => `${keys.toString(32)} ${visit()}`;
    const own: OpenWalk = { start, keys, assumed: this.found.get(graph)?.get(id()) ?? NO_EXITS, used: false };
    this.open.set(graph, [...walks, own]);
    for (let settled = false; !settled;) {
      const { ok, failed } = own.assumed;
      own.assumed = adding(own.assumed, yield walk(keys), keys);
      const changed = differing(ok, own.assumed.ok) | differing(flowOf(failed), flowOf(own.assumed.failed));
      settled = !own.used || !overlap(changed, keys);
    }
    this.open.set(graph, walks);
    if (own.used) this.found.set(graph, (this.found.get(graph) ?? new Map<string, Exits>()).set(id(), own.assumed));
    return adding(known, own.assumed, keys);
  }
}
