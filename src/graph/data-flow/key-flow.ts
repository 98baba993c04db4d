// Follows the keys along every path of a graph, as the interpreter would, and notes the reads that may find nothing.
import type { GraphDefinition } from '../graph.js';
import type { Contract, GraphNode } from '../node.js';
import type { ForkDefinition } from '../parallel.js';
import { resultOf, type Recursion } from '../recursion.js';
import { takesContext } from '../takes-context.js';
import { reachesStorage, reportedPath } from './declared.js';
import { afterFork, keptButRemoved } from './fork-flow.js';
import { acrossGraph } from './graph-flow.js';
import { ALL_KEYS, NO_KEYS, overlap, type KeyIndex, type Keys } from './keys.js';
import {
  afterOpaque,
  AT_START,
  because,
  choose,
  collapse,
  doubted,
  flowOf,
  join,
  mapFlow,
  mapped,
  NO_EXITS,
  removed,
  tested,
  through,
  worst,
  written,
  type Exits,
  type Flow,
  type Presence,
} from './presence.js';
import { SelfReferences } from './self-reference.js';
import type { Trail } from './trail.js';

/** Where a node stands, and what is asked about it. */
interface Site {
  readonly path: string;
  /** The keys that are followed. What is found for the others means nothing. */
  readonly keys: Keys;
  readonly notesReads: boolean;
  /** The keys that are local to a graph around it. Contracts do not bind them. */
  readonly locals: Keys;
  /** The `errorKey` of the graph that it is in. */
  readonly errorKey: Keys;
  /** The model is offered a workflow tool. */
  readonly workflowTools: boolean;
}

export interface Read {
  readonly reader: GraphNode;
  /** No code can have written the key. */
  readonly certain: boolean;
  readonly trail: Trail;
}

const OUTERMOST = { keys: ALL_KEYS, locals: NO_KEYS, errorKey: NO_KEYS };
const DECLARE = 'Declare its writes.';

const inside = (site: Site, { name }: GraphNode): Site => ({ ...site, path: `${site.path}/${name}` });

/** Equal for visits of one node that end alike. */
function situation(flow: Flow, { keys, notesReads, locals, errorKey, workflowTools }: Site): string {
  const sets = [keys, locals, errorKey, ...[...flow.values()].flatMap(({ absent, missing }) => [absent, missing])];
  return [notesReads, workflowTools, ...flow.keys(), ...sets.map((set) => set.toString(32))].join();
}

/** The exits of an earlier visit, with the trails of this one, which is walked only if a finding needs them. */
function repeated({ ok, failed }: Exits, walk: () => Exits): Exits {
  let walked: Exits | undefined;
  const retold = (presence: Presence, pick: (exits: Exits) => Presence | undefined): Presence => ({
    ...presence,
    trail: { earlier: () => (pick((walked ??= walk())) ?? presence).trail },
  });
  return {
    ok: mapFlow(ok, (presence, tag) => retold(presence, (exits) => exits.ok.get(tag))),
    failed: failed && retold(failed, (exits) => exits.failed),
  };
}

export class KeyFlow {
  /** The worst case of each read that may find nothing, by key and by the reader's path. */
  readonly reads: Map<string, Map<string, Read>> = new Map();
  private doubtfulReads = 0;
  private readonly selfReferences = new SelfReferences();
  private readonly visited = new Map<GraphNode, Map<string, Exits>>();

  constructor(
    private readonly index: KeyIndex,
    private readonly root: GraphNode,
  ) {}

  /** Fills `reads`. */
  follow(workflowTools: boolean, seeded: Keys): void {
    const site = { ...OUTERMOST, path: this.root.name, notesReads: true, workflowTools };
    resultOf(this.node(this.root, flowOf(written(AT_START, seeded)), site));
  }

  /** What leaves a branch that starts without any key. */
  fromNothing(branch: GraphNode): Flow {
    const site = { ...OUTERMOST, path: branch.name, notesReads: false, workflowTools: true };
    return resultOf(this.node(branch, flowOf(AT_START), site)).ok;
  }

  private label(path: string): string {
    return path.startsWith(`${this.root.name}/`) ? path.slice(this.root.name.length + 1) : path;
  }

  /** A subgraph that is used twice at each of n levels has 2^n paths, so a visit with nothing to report is not repeated. */
  private *node(node: GraphNode, flow: Flow, site: Site): Recursion<Exits> {
    if (node.definition.kind === 'function') return yield this.visit(node, flow, site);
    const visits = this.visited.get(node) ?? new Map<string, Exits>();
    this.visited.set(node, visits);
    const arrival = situation(flow, site);
    const earlier = visits.get(arrival);
    if (earlier) return repeated(earlier, () => resultOf(this.visit(node, flow, site)));
    const remarks = (): number => this.doubtfulReads + this.selfReferences.count;
    const before = remarks();
    const exits = yield this.visit(node, flow, site);
    if (remarks() === before) visits.set(arrival, exits);
    return exits;
  }

  private *visit(node: GraphNode, flow: Flow, site: Site): Recursion<Exits> {
    const { definition } = node;
    const before = collapse(flow);
    const label = this.label(reportedPath(node, site.path));
    if (!before) return NO_EXITS;
    switch (definition.kind) {
      case 'function':
        return this.body(node, definition.contract, node.annotations.part ? before : through(before, label), site);
      case 'subAgent':
        return { ok: flowOf(through(before, label)), failed: through(before, label) };
      case 'saga':
        return yield this.node(definition.inner, flow, site);
      case 'attempt': {
        const { ok, failed } = yield this.node(definition.inner, flow, site);
        const succeeded = collapse(tested(ok, `"${label}"`));
        return {
          ok: join(flowOf(succeeded, 'ok'), flowOf(failed && through(failed, `(${label} fails)`), 'failed')),
          failed: undefined,
        };
      }
      case 'transform': {
        const inner = yield this.node(definition.inner, flow, site);
        const blur = (presence: Presence): Presence =>
          takesContext(definition.map, 1) ? afterOpaque(presence, `the transform of "${label}"`, DECLARE) : presence;
        const ok = mapFlow(mapped(inner.ok), blur);
        const after = collapse(ok);
        const thrown = after && doubted(after, `That happens only if the transform of "${label}" throws.`);
        return { ok, failed: worst(inner.failed, thrown) };
      }
      case 'graph':
        return yield this.graph(node, definition, flow, site);
      case 'parallel':
      case 'map':
        return yield this.fork(definition, flow, before, site);
    }
  }

  private noteReads(
    reader: GraphNode,
    { reads = [] }: Contract,
    { absent, missing, trail }: Presence,
    site: Site,
  ): void {
    const path = reportedPath(reader, site.path);
    for (const key of reads) {
      const bit = this.index.of([key]) & site.keys;
      if (!overlap(absent, bit)) continue;
      this.doubtfulReads++;
      const readers = this.reads.get(key.name) ?? new Map<string, Read>();
      const known = readers.get(path);
      const certain = overlap(missing, bit);
      if (!known || (certain && !known.certain)) readers.set(path, { reader, certain, trail });
      this.reads.set(key.name, readers);
    }
  }

  private body(node: GraphNode, declared: Contract | undefined, before: Presence, site: Site): Exits {
    const label = `"${this.label(reportedPath(node, site.path))}"`;
    const contract = declared ?? (node.annotations.runsTools && !site.workflowTools ? {} : undefined);
    if (!contract) {
      const after = afterOpaque(before, label, DECLARE);
      return { ok: flowOf(after), failed: after };
    }
    if (site.notesReads) this.noteReads(node, contract, before, site);
    const writes = this.index.of(contract.writes);
    const optional = this.index.of(contract.optionalWrites);
    const removes = this.index.of(contract.removes);
    const errorKey = node.annotations.part ? removes & site.errorKey : NO_KEYS;

    const undeclared = site.locals & ~(writes | optional | removes);
    let after = doubted(
      before,
      `It is a local key, which ${label} may write without declaring it. ${DECLARE}`,
      undeclared,
    );
    after = because(after, optional, `${label} writes it only optionally. Write a default before that.`);
    after = removed(after, removes, `${label} may remove it. Write it again after that.`);
    after = because(after, errorKey, `${label} removes it when it succeeds. Read it only after onFailure().`);
    const failed = because(after, writes, `${label} writes it only if it succeeds. Read it only after onSuccessful().`);
    return { ok: flowOf(written(after, writes)), failed };
  }

  private *fork(definition: ForkDefinition, flow: Flow, base: Presence, site: Site): Recursion<Exits> {
    const given = definition.kind === 'map' ? flowOf(base) : flow;
    const ends: Flow[] = [];
    for (const branch of definition.branches) ends.push((yield this.node(branch, given, inside(site, branch))).ok);
    const fork = { index: this.index, label: this.label(site.path), definition, base, ends };
    const keys = keptButRemoved(fork) & site.keys;
    let saved = NO_KEYS;
    for (const branch of keys === NO_KEYS ? [] : definition.branches) {
      const { ok } = yield this.node(branch, flowOf(AT_START), { ...inside(site, branch), notesReads: false });
      saved |= keys & ~(collapse(ok)?.absent ?? ALL_KEYS);
    }
    return afterFork(fork, saved);
  }

  private *graph(node: GraphNode, definition: GraphDefinition, flow: Flow, outer: Site): Recursion<Exits> {
    const { tools, extraTools = [], selectTools } = definition.options;
    const label = this.label(outer.path);
    const locals = this.index.of(definition.options.locals);
    const site = {
      ...outer,
      locals: outer.locals | locals,
      errorKey: this.index.of([node.annotations.errorKey]),
      workflowTools: extraTools.some(reachesStorage) || (tools?.some(reachesStorage) ?? outer.workflowTools),
    };
    const entry = node.annotations.composite ? mapFlow(flow, (presence) => through(presence, label)) : flow;
    const start = mapFlow(entry, (presence) => {
      const emptied = removed(presence, locals, `It is local to "${label}", so it starts empty. Write it inside.`);
      return selectTools ? afterOpaque(emptied, `the selectTools of "${label}"`, DECLARE) : emptied;
    });
    const visit = (): string => `${situation(start, site)} ${site.path}`;
    const exits = yield this.selfReferences.enter(definition, visit, start, site.keys, (keys) =>
      acrossGraph(
        definition.wiring(),
        start,
        (child, arriving) => this.node(child, arriving, { ...inside(site, child), keys }),
        (child) => this.label(inside(site, child).path),
      ),
    );
    const before = collapse(entry) as Presence;
    const { ok, failed } = this.leaving(node, definition, before, exits, label);
    if (locals === NO_KEYS) return { ok, failed };
    const cause = `"${label}" has a local key of that name, which it drops. Take it out of its locals.`;
    const outside = because(before, locals, cause);
    return {
      ok: mapFlow(ok, (presence) => choose(locals, outside, presence)),
      failed: choose(locals, outside, failed ?? written(before, ALL_KEYS)),
    };
  }

  /** What a graph's own options do on the way out. */
  private leaving(
    { annotations }: GraphNode,
    { options }: GraphDefinition,
    entry: Presence,
    exits: Exits,
    label: string,
  ): Exits {
    let { ok, failed } = exits;
    if (options.onInterrupt) {
      const interrupted = worst(entry, failed) ?? entry;
      ok = join(ok, flowOf(doubted(interrupted, `That happens only if "${label}" is interrupted.`)));
    }
    if (options.rewindWhen) {
      const rewound = doubted(entry, `That happens only if the rewindWhen of "${label}" undoes its writes.`);
      ok = mapFlow(ok, (presence) => worst(presence, rewound) ?? presence);
    }
    if (!failed || !options.onFailure) return { ok, failed };
    if (!annotations.composite && takesContext(options.onFailure, 1)) {
      failed = afterOpaque(failed, `the onFailure of "${label}"`, 'Write keys in nodes that declare them.');
    }
    const outputKey = this.index.of([annotations.outputKey]);
    const errorKey = this.index.of([annotations.errorKey]);
    const cause = `"${label}" removes its outputKey when it fails. Read it only after onSuccessful().`;
    return { ok, failed: choose(outputKey | errorKey, written(removed(entry, outputKey, cause), errorKey), failed) };
  }
}
