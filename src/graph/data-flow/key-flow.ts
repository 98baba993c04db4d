// Follows one key along every path of a graph, as the interpreter would, and notes the reads that may find nothing.
import type { GraphDefinition } from '../graph.js';
import type { Contract, GraphNode } from '../node.js';
import type { ForkDefinition } from '../parallel.js';
import { takesContext } from '../takes-context.js';
import { names, reachesStorage, reportedPath } from './declared.js';
import { alongEdges } from './edge-flow.js';
import { afterFork } from './fork-flow.js';
import {
  afterOpaque,
  because,
  collapse,
  doubted,
  flowOf,
  join,
  mapFlow,
  mapped,
  missing,
  MISSING,
  NO_PATH,
  signature,
  tested,
  through,
  worst,
  written,
  WRITTEN,
  type Exits,
  type Flow,
  type Presence,
} from './presence.js';

/** Where a node stands. */
export interface Site {
  readonly path: string;
  /** The key is local to a graph around it. Contracts do not bind such keys. */
  readonly local: boolean;
  /** The model is offered a workflow tool. */
  readonly workflowTools: boolean;
  /** The key is the `errorKey` of the graph that the node is in. */
  readonly isErrorKey?: boolean;
}

export interface Read {
  readonly reader: GraphNode;
  readonly presence: Presence;
}

export const AT_START: Presence = { level: MISSING, trail: [] };

const DECLARE = 'Declare its writes.';

const exitSignature = ({ ok, failed }: Exits): string => `${signature(ok)}/${failed?.level}`;

export class KeyFlow {
  /** The worst case of each read, by the reader's path. */
  readonly reads: Map<string, Read> = new Map();
  /** What is assumed so far of the graphs that are being walked, for those that contain themselves. */
  private readonly open = new Map<GraphDefinition, Map<string, { exits: Exits; used: boolean }>>();

  constructor(
    private readonly key: string,
    private readonly root: string,
  ) {}

  private label(path: string): string {
    return path.startsWith(`${this.root}/`) ? path.slice(this.root.length + 1) : path;
  }

  /** What leaves a branch that starts without the key. Its reads are not noted. */
  fromNothing(branch: GraphNode, site: Site): Flow {
    const probe = new KeyFlow(this.key, this.root);
    for (const [graph, assumed] of this.open) probe.open.set(graph, assumed);
    return probe.node(branch, flowOf(AT_START), site).ok;
  }

  node(node: GraphNode, flow: Flow, site: Site): Exits {
    const { definition } = node;
    const before = collapse(flow);
    const label = this.label(reportedPath(node, site.path));
    if (!before) return { ok: NO_PATH, failed: undefined };
    switch (definition.kind) {
      case 'function':
        return this.body(node, definition.contract, node.annotations.part ? before : through(before, label), site);
      case 'subAgent':
        return { ok: flowOf(through(before, label)), failed: through(before, label) };
      case 'saga':
        return this.node(definition.inner, flow, site);
      case 'attempt': {
        const { ok, failed } = this.node(definition.inner, flow, site);
        const succeeded = collapse(tested(ok, `"${label}"`));
        return {
          ok: join(flowOf(succeeded, 'ok'), flowOf(failed && through(failed, `(${label} fails)`), 'failed')),
          failed: undefined,
        };
      }
      case 'transform': {
        const inner = this.node(definition.inner, flow, site);
        const blur = (presence: Presence): Presence =>
          takesContext(definition.map, 1) ? afterOpaque(presence, `the transform of "${label}"`, DECLARE) : presence;
        const ok = mapFlow(mapped(inner.ok), blur);
        const after = collapse(ok);
        const thrown = after && doubted(after, `That happens only if the transform of "${label}" throws.`);
        return { ok, failed: worst(inner.failed, thrown) };
      }
      case 'graph':
        return this.graph(node, definition, flow, site);
      case 'parallel':
      case 'map':
        return this.fork(definition, flow, before, site);
    }
  }

  private body(node: GraphNode, declared: Contract | undefined, before: Presence, site: Site): Exits {
    const path = reportedPath(node, site.path);
    const label = `"${this.label(path)}"`;
    const contract = declared ?? (node.annotations.runsTools && !site.workflowTools ? {} : undefined);
    const listedIn = (list: keyof Contract): boolean => names(contract?.[list], this.key);
    if (listedIn('reads') && before.level > (this.reads.get(path)?.presence.level ?? WRITTEN)) {
      this.reads.set(path, { reader: node, presence: before });
    }

    let after = before;
    if (listedIn('removes')) {
      const cause =
        node.annotations.part && site.isErrorKey
          ? `${label} removes it when it succeeds. Read it only after onFailure().`
          : `${label} may remove it. Write it again after that.`;
      after = missing(before, cause);
    } else if (listedIn('optionalWrites')) {
      after = because(before, `${label} writes it only optionally. Write a default before that.`);
    } else if (!contract) {
      after = afterOpaque(before, label, DECLARE);
    } else if (site.local && !listedIn('writes')) {
      after = doubted(before, `It is a local key, which ${label} may write without declaring it. ${DECLARE}`);
    }
    if (!listedIn('writes')) return { ok: flowOf(after), failed: after };
    const unfinished = because(after, `${label} writes it only if it succeeds. Read it only after onSuccessful().`);
    return { ok: flowOf(written(after)), failed: unfinished };
  }

  private fork(definition: ForkDefinition, flow: Flow, base: Presence, site: Site): Exits {
    const siteOf = ({ name }: GraphNode): Site => ({ ...site, path: `${site.path}/${name}` });
    const given = definition.kind === 'map' ? flowOf(base) : flow;
    return afterFork({
      key: this.key,
      label: this.label(site.path),
      definition,
      base,
      ends: definition.branches.map((branch) => this.node(branch, given, siteOf(branch)).ok),
      alwaysWrites: (branch) => collapse(this.fromNothing(branch, siteOf(branch)))?.level === WRITTEN,
    });
  }

  private graph(node: GraphNode, definition: GraphDefinition, flow: Flow, outer: Site): Exits {
    const { locals, tools, extraTools = [], selectTools } = definition.options;
    const label = this.label(outer.path);
    const isLocal = names(locals, this.key);
    const site = {
      path: outer.path,
      local: outer.local || isLocal,
      isErrorKey: node.annotations.errorKey?.name === this.key,
      workflowTools: extraTools.some(reachesStorage) || (tools?.some(reachesStorage) ?? outer.workflowTools),
    };
    const entry = node.annotations.composite ? mapFlow(flow, (presence) => through(presence, label)) : flow;
    const start = mapFlow(entry, (presence) => {
      const inside = isLocal
        ? missing(presence, `It is local to "${label}", so it starts empty. Write it inside.`)
        : presence;
      return selectTools ? afterOpaque(inside, `the selectTools of "${label}"`, DECLARE) : inside;
    });
    const exits = this.recursively(definition, start, site);
    const before = collapse(entry) as Presence;
    if (!isLocal) return this.leaving(node, definition, before, exits, label);
    const outside = because(
      before,
      `"${label}" has a local key of that name, which it drops. Take it out of its locals.`,
    );
    return { ok: mapFlow(exits.ok, () => outside), failed: outside };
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
    if (annotations.errorKey?.name === this.key) {
      failed = written(entry);
    } else if (annotations.outputKey?.name === this.key) {
      failed = missing(entry, `"${label}" removes its outputKey when it fails. Read it only after onSuccessful().`);
    } else if (!annotations.composite && takesContext(options.onFailure, 1)) {
      failed = afterOpaque(failed, `the onFailure of "${label}"`, 'Write keys in nodes that declare them.');
    }
    return { ok, failed };
  }

  /** A graph that contains itself is first assumed not to return, and walked again until the assumption holds. */
  private recursively(definition: GraphDefinition, start: Flow, site: Site): Exits {
    const walks = this.open.get(definition) ?? new Map<string, { exits: Exits; used: boolean }>();
    this.open.set(definition, walks);
    const arrival = signature(start);
    const known = walks.get(arrival);
    if (known) {
      known.used = true;
      return known.exits;
    }
    const assumed = { exits: { ok: NO_PATH, failed: undefined } as Exits, used: false };
    walks.set(arrival, assumed);
    for (let settled = false; !settled;) {
      const { ok, failed } = this.walk(definition, start, site);
      const exits = { ok: join(assumed.exits.ok, ok), failed: worst(assumed.exits.failed, failed) };
      settled = !assumed.used || exitSignature(exits) === exitSignature(assumed.exits);
      assumed.exits = exits;
    }
    walks.delete(arrival);
    return assumed.exits;
  }

  private walk(definition: GraphDefinition, entry: Flow, site: Site): Exits {
    const { start, finish, edgesFrom } = definition.wiring();
    const arriving = new Map([[start, entry]]);
    const pending = new Set([start]);
    let failed: Presence | undefined;
    for (const node of pending) {
      pending.delete(node);
      const flow = arriving.get(node) ?? NO_PATH;
      const path = `${site.path}/${node.name}`;
      const exits = node === start ? { ok: flow, failed: undefined } : this.node(node, flow, { ...site, path });
      const edges = edgesFrom.get(node) ?? [];
      const routed = alongEdges(edges, exits.ok, this.label(path));
      failed = worst(failed, exits.failed, routed.failed);
      for (const [index, { to }] of edges.entries()) {
        const known = arriving.get(to) ?? NO_PATH;
        const joined = join(known, routed.flows[index] ?? NO_PATH);
        if (signature(joined) === signature(known)) continue;
        arriving.set(to, joined);
        if (to !== finish) pending.add(to);
      }
    }
    return { ok: arriving.get(finish) ?? NO_PATH, failed };
  }
}
