// A carried position names its nodes. This puts it into the new graph, through the declared renames.
import { errorOf } from '../../core/failure.js';
import { NO_USAGE } from '../../core/usage.js';
import { idSegment, isWithin, parseVisitId } from '../../format/ids.js';
import type {
  AttemptFrame,
  Frame,
  GraphFrame,
  MapFrame,
  RunState,
  SavedSession,
  SavedVisit,
} from '../../format/state.js';
import { encodeValue } from '../../core/values.js';
import type { AgentDefinition } from '../../graph/agent-definition.js';
import type { GraphNode } from '../../graph/node.js';
import type { PlacedNode, Renames } from '../../graph/renames.js';
import { postOrder } from '../../graph/walk.js';
import { misfit, nodeGone } from '../../interpreter/reenactment/misfits.js';
import { PRIVATE_PREFIX } from '../../interpreter/store.js';
import { withEachValue } from './saved-values.js';

/** One visit that the run was carried over in, with its frames. */
interface Level {
  readonly path: string;
  readonly visit: SavedVisit;
  readonly attempts: readonly AttemptFrame[];
  readonly frame: GraphFrame | MapFrame;
}

const [LOCAL, NODE_STATE] = [`${PRIVATE_PREFIX}local/`, `${PRIVATE_PREFIX}state/`];

function levelsOf({ frames, root }: RunState): Level[] {
  const levels: Level[] = [];
  let attempts: AttemptFrame[] = [];
  let visit = root;
  for (const frame of frames) {
    if (frame.kind === 'attempt') {
      attempts.push(frame);
      continue;
    }
    const outer = levels.at(-1);
    levels.push({ path: outer ? `${outer.path}/${frame.name}` : frame.name, visit, attempts, frame });
    attempts = [];
    if (frame.kind === 'graph' && 'visit' in frame.position) visit = frame.position.visit;
  }
  return levels;
}

function chainTo(placed: PlacedNode): PlacedNode[] {
  return placed.outer ? [...chainTo(placed.outer), placed] : [placed];
}

function attemptsAround({ definition }: GraphNode): number {
  return 'inner' in definition ? attemptsAround(definition.inner) + (definition.kind === 'attempt' ? 1 : 0) : 0;
}

/** The frame of a subgraph that has been put around the position. */
function newFrame({ node, paths }: PlacedNode, outer: GraphFrame): GraphFrame {
  const { definition } = node.core;
  const options = definition.kind === 'graph' ? definition.options : undefined;
  if (!options || options.freshHistory || options.selectTools || options.rewindWhen) {
    const message =
      'The run was carried over at a node that has moved in here, and only a plain subgraph can be entered midway.';
    throw errorOf(misfit(paths[0] ?? '', `${message} Leave the node where it was until the run has passed it.`));
  }
  const { model = outer.session.model, params, tools, extraTools = [] } = options;
  const session: SavedSession = {
    ...outer.session,
    model,
    params: params ? encodeValue(params, "The model's params") : outer.session.params,
    tools: [...(tools?.map(({ name }) => name) ?? outer.session.tools), ...extraTools.map(({ name }) => name)],
  };
  return { ...outer, session, usage: NO_USAGE, entry: undefined };
}

/** Gives the visit its id under the new names, and keeps later visits from getting that id. */
function visitUnder(outer: SavedVisit | undefined, name: string, old: SavedVisit | undefined): SavedVisit {
  const segment = idSegment(name);
  const counts = new Map(outer?.counts);
  const number = old ? (parseVisitId(old.id).at(-1)?.visit ?? 1) : (counts.get(segment) ?? 0) + 1;
  if (outer) outer.counts = [...counts.set(segment, Math.max(number, counts.get(segment) ?? 0))];
  const id = `${outer ? `${outer.id}/` : ''}${segment}#${number}`;
  return { calls: 0, counts: [], ...old, id };
}

/** A tool that the code no longer offers there is taken off offer. */
function withKnownTools(state: RunState, { tools = [] }: AgentDefinition, chain: readonly PlacedNode[]): RunState {
  const scopes = chain.flatMap(({ node: { core } }) =>
    core.definition.kind === 'graph' ? [core.definition.options] : [],
  );
  const known = new Set(
    [...tools, ...scopes.flatMap((one) => [...(one.tools ?? []), ...(one.extraTools ?? [])])].map(({ name }) => name),
  );
  const fit = (session: SavedSession): SavedSession => ({
    ...session,
    tools: session.tools.filter((name) => known.has(name)),
  });
  const frames = state.frames.map((frame): Frame => {
    if (frame.kind === 'attempt') return { ...frame, before: fit(frame.before) };
    if (frame.kind === 'map')
      return {
        ...frame,
        done: frame.done.map((end) => ('error' in end || !end.session ? end : { ...end, session: fit(end.session) })),
      };
    return {
      ...frame,
      session: fit(frame.session),
      entry: frame.entry && { ...frame.entry, session: fit(frame.entry.session) },
    };
  });
  return { ...state, frames, session: fit(state.session) };
}

/** Sagas know their entries by visit, and so do local keys. A node's state goes by its path. */
function withVisitsRenamed(state: RunState, ids: ReadonlyMap<string, string>, renames: Renames): RunState {
  function visitNow(id: string): string {
    const [old, present] = [...ids].findLast(([outer]) => isWithin(id, outer)) ?? [id, id];
    return present + id.slice(old.length);
  }
  function pathNow(path: string): string {
    const { paths = [] } = renames.find(path) ?? {};
    const old = paths.find((one) => isWithin(path, one));
    return old === undefined ? path : (paths[0] ?? '') + path.slice(old.length);
  }
  function nameNow(name: string): string {
    if (name.startsWith(LOCAL)) return LOCAL + visitNow(name.slice(LOCAL.length));
    return name.startsWith(NODE_STATE) ? NODE_STATE + pathNow(name.slice(NODE_STATE.length)) : name;
  }
  const { ledger, saga } = state;
  return {
    ...withEachValue(state, ([name, ...value]) => [nameNow(name), ...value]),
    saga: saga && { visit: { ...saga.visit, id: visitNow(saga.visit.id) }, path: pathNow(saga.path) },
    ledger: ledger && {
      ...ledger,
      entries: ledger.entries.map((entry) => ({ ...entry, visit: visitNow(entry.visit) })),
      undoneBehind: ledger.undoneBehind.map(visitNow),
      winners: ledger.winners?.map(visitNow),
    },
  };
}

function leadsTo(graph: GraphNode, from: GraphNode, to: GraphNode): boolean {
  const { definition } = graph.core;
  if (definition.kind !== 'graph') return false;
  const { edgesFrom } = definition.wiring();
  return postOrder([from], (node) => (edgesFrom.get(node) ?? []).map((edge) => edge.to)).includes(to);
}

/** What lies before a carried position is not re-enacted, so a write that has moved from there to behind it would be made again. */
function refuseWritesAhead({ ledger }: RunState, chain: PlacedNode[], visits: SavedVisit[], renames: Renames): void {
  for (const { node, visit, tool, status, doubt, outstanding } of ledger?.entries ?? []) {
    const placed = (status === 'done' || doubt) && !outstanding ? renames.find(node) : undefined;
    const own = placed ? chainTo(placed) : [];
    const depth = own.findIndex((level, at) => level.node !== chain[at]?.node);
    const [graph, position, writer] = [chain[depth - 1]?.node, chain[depth]?.node, own[depth]?.node];
    if (!graph || !position || !writer || !isWithin(visit, visits[depth - 1]?.id ?? '')) continue;
    if (!leadsTo(graph, position, writer) || leadsTo(graph, writer, position)) continue;
    const message = `The run has called ${tool} here, and would come to this node again, since it now lies after "${position.name}". Keep their order for open runs, or let them end on their own code.`;
    throw errorOf(misfit(node, message));
  }
}

/** The path of the node at which a run was carried over. */
export function carriedAt(state: RunState): string {
  const { path = '', frame } = levelsOf(state).at(-1) ?? {};
  return frame?.kind === 'graph' ? `${path}/${frame.node}` : path;
}

export function fitPosition(state: RunState, agent: AgentDefinition, renames: Renames): RunState {
  const levels = levelsOf(state);
  const innermost = levels.at(-1)?.frame as Level['frame'];
  const path = carriedAt(state);
  const target = renames.find(path);
  const isInMap = innermost.kind === 'map';
  if (!target?.paths.includes(path) || (isInMap && target.node.core.definition.kind !== 'map'))
    throw errorOf(nodeGone(path, 'was carried over'));

  const chain = chainTo(target);
  const frames: Frame[] = [];
  const visits: SavedVisit[] = [];
  const ids = new Map<string, string>();
  let outer: GraphFrame | undefined;
  for (const [depth, placed] of (isInMap ? chain : chain.slice(0, -1)).entries()) {
    const { name } = placed.node;
    const kind = placed.node.core.definition.kind;
    const old =
      depth === 0 ? levels[0] : levels.find((level) => placed.paths.includes(level.path) && level.frame.kind === kind);
    const visit = visitUnder(visits.at(-1), name, old?.visit);
    visits.push(visit);
    if (old) ids.set(old.visit.id, visit.id);
    const frame = { ...(old?.frame ?? newFrame(placed, outer as GraphFrame)), name };
    for (let index = 0; index < attemptsAround(placed.node); index++)
      frames.push({ kind: 'attempt', before: outer?.session ?? state.session, ...old?.attempts[index], name });
    if (outer) outer.position = { visit };
    frames.push(frame);
    if (frame.kind === 'map') break;
    frame.node = chain[depth + 1]?.node.name ?? '';
    if (innermost.kind === 'graph') frame.position = innermost.position;
    outer = frame;
  }
  const moved = withVisitsRenamed({ ...state, frames, root: visits[0] ?? state.root }, ids, renames);
  refuseWritesAhead(moved, chain, visits, renames);
  return withKnownTools(moved, agent, chain);
}
