import { AgentError, replaceNodes, toText } from '../graph/kit.js';
import type { AnyNode, GraphBuilder, Node, Scope, StorageKey } from '../graph/kit.js';
import type { AgentNodeOptions } from './agent-node.js';
import type { TeamMember, TeamProtocol } from './protocol.js';
import { hierarchical } from './protocols/supervisor.js';
import { wireRouting } from './routing.js';
import { asCandidate, candidateOf, seatFor, type Seat } from './seat.js';
import { TeamLog } from './team-log.js';
import { enclosingPath, Turn, type PromptFunction } from './turn.js';

/** How a team is declared. `model` and `params` are the supervisor's, and those of members that have none. */
export interface TeamOptions<In = unknown>
  extends
    Pick<Scope, 'model' | 'params'>,
    Pick<AgentNodeOptions, 'role' | 'instruction' | 'errorKey' | 'reads' | 'optionalReads'> {
  /** Agent nodes and teams. */
  members: readonly AnyNode[];
  /** The default is `TeamProtocols.hierarchical()`. */
  protocol?: TeamProtocol<unknown>;
  /** The task: a template or a function. The default is `#{input}`. */
  prompt?: string | PromptFunction<In>;
  outputKey?: StorageKey<string>;
  /** The default is 10, or twice the number of members if that is more. */
  maxTurns?: number;
}

const DEFAULT_MAX_TURNS = 10;

function memberOf(node: AnyNode): TeamMember {
  if (typeof node?.attempt !== 'function') {
    throw new AgentError('InvalidGraph', 'A member of a team is not a node. Make it with agentNode() or team().');
  }
  const { role, tools, model, params } = candidateOf(node) ?? {};
  return { name: node.name, role, tools, model, params };
}

function* problemsOf(name: string, nodes: readonly AnyNode[], protocol: TeamProtocol<unknown>): Iterable<string> {
  if (nodes.length === 0) yield 'It has no members. Give it at least one.';
  for (const [index, node] of nodes.entries()) {
    if (!candidateOf(node)) {
      yield `Its member "${node.name}" is not an agent node or a team. List members without attempt() or transform(), and put other nodes in TeamProtocols.none(build).`;
    }
    if (node.name === name) yield `A member has the team's own name, "${name}". Rename one.`;
    if (nodes.findIndex((other) => other.name === node.name) < index) {
      yield `Two of its members are called "${node.name}". Rename one.`;
    }
  }
  if ('next' in protocol === 'buildGraph' in protocol) {
    yield 'Its protocol needs either next or buildGraph. Call a built-in one, as in TeamProtocols.sequential().';
  }
  yield* protocol.problems?.(nodes.map(memberOf)) ?? [];
}

function build(name: string, options: TeamOptions<never>, seat?: Seat): Node<unknown, string> {
  const { members, model, params, protocol = hierarchical(), prompt = '#{input}' } = options;
  const maxTurns = options.maxTurns ?? Math.max(DEFAULT_MAX_TURNS, 2 * members.length);
  const turn = new Turn(name, { ...options, prompt, audience: 'server' }, seat);
  const log = new TeamLog<unknown>(name, members.map(memberOf), maxTurns);
  const scope = { model, params, locals: [log.key], selfBounded: 'next' in protocol || protocol.selfBounded };

  const graph = turn.graph<string>(scope, [...problemsOf(name, members, protocol)], (outer) => {
    const task = turn.opening('teamTask', ({ instructions, prompt: { text } }, ctx) => {
      ctx.llm.clearHistory();
      log.open({ path: enclosingPath(ctx), task: text, instructions, state: protocol.initialState }, ctx);
      return text;
    });
    const answer = turn.closing('teamAnswer', (explicit: unknown, ctx) => {
      log.failIfOverrun(ctx);
      return explicit === undefined ? log.read(ctx).lastResult : toText(explicit);
    });
    const inner: GraphBuilder<string, unknown> = { ...outer, nodeStart: task, nodeFinish: answer };
    const nodes = members as readonly Node<unknown, unknown>[];

    outer.chain(outer.nodeStart, task);
    if (protocol.buildGraph) protocol.buildGraph(inner, nodes);
    else wireRouting(inner, nodes, protocol, log);
    outer.chain(answer, outer.nodeFinish);
  });

  return replaceNodes(graph, (node) => {
    const candidate = members.includes(node) ? candidateOf(node) : undefined;
    return candidate?.seated(seatFor(memberOf(node), protocol, log));
  });
}

/**
 * Members that work on one task under a protocol. It is a node, so teams nest. Its output is the
 * protocol's explicit answer, or else the last result of a member. Running out of turns is a failure.
 */
export function team<In = unknown>(name: string, options: TeamOptions<In>): Node<In, string> {
  const { role, model, params } = options;
  return asCandidate(build(name, options), { role, model, params, seated: (seat) => build(name, options, seat) });
}
