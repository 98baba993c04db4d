// Structural mistakes, found before any run and reported together.
import { optionalMilliseconds } from '../core/duration.js';
import { AgentError, messageOf } from '../core/failure.js';
import type { AgentDefinition } from './agent-definition.js';
import type { Contract, GraphNode } from './node.js';
import type { ForkDefinition } from './parallel.js';
import { isTool, type AnyTool } from './tool.js';
import { edgesInto, everyNode, postOrder } from './walk.js';
import type { Wiring } from './wiring.js';

/** A mistake, and the path of the node or graph that has it. */
export interface GraphProblem {
  node: string;
  message: string;
}

function repeated(names: readonly string[]): Set<string> {
  const seen = new Set<string>();
  const again = new Set<string>();
  for (const name of names) (seen.has(name) ? again : seen).add(name);
  return again;
}

function* wiringProblems(wiring: Wiring): Iterable<string> {
  const { start, finish, nodes, edgesFrom, problems } = wiring;
  yield* problems;
  for (const name of repeated([start, finish, ...nodes].map((node) => node.name))) {
    yield `Duplicate name: two nodes are called "${name}". Rename one. If one is a transform() or attempt() of the other, keep that result in a variable and use it on every edge.`;
  }
  const entered = edgesInto(wiring);
  const finishing = new Set(postOrder([finish], (node) => (entered.get(node) ?? []).map((edge) => edge.from)));
  if (!entered.has(finish)) yield 'nodeFinish is unreachable from nodeStart. Add the edges that lead there.';
  for (const node of nodes) {
    if (!entered.has(node)) {
      yield `"${node.name}" is an orphan: no path from nodeStart reaches it. Add an edge to it, or remove it.`;
    } else if (!edgesFrom.has(node)) {
      yield `"${node.name}" is a dead end: no edge leaves it. Add one.`;
    } else if (entered.has(finish) && !finishing.has(node)) {
      yield `"${node.name}" is a dead end: no path from it reaches nodeFinish. Add a way out.`;
    }
  }
  for (const [from, outgoing] of edgesFrom) {
    const open = outgoing.find((edge) => !edge.steps.some((step) => step.conditional));
    if (!open) continue;
    for (const { to } of outgoing.slice(outgoing.indexOf(open) + 1)) {
      yield `The edge from "${from.name}" to "${to.name}" is shadowed by the unconditional one to "${open.to.name}". Declare that one last, or give it a condition. To take both, use parallel().`;
    }
  }
}

function* forkProblems({ branches, concurrency }: ForkDefinition): Iterable<string> {
  if (branches.length === 0) yield 'It has no branches. Give it at least one.';
  if (!isCount(concurrency)) yield `Its concurrency is ${concurrency}. Use a whole number from 1.`;
}

function isCount(value: number): boolean {
  return value === Infinity || (Number.isInteger(value) && value >= 1);
}

function* toolProblems(tools: readonly AnyTool[] = []): Iterable<string> {
  if (!tools.every((listed) => isTool(listed))) {
    yield 'Its tools include something that is not a tool. Declare each with tool() in a tool file.';
    return;
  }
  for (const name of repeated([...new Set(tools)].map((listed) => listed.name))) {
    yield `Two of its tools are called "${name}". Rename one.`;
  }
}

function* contractProblems(contract: Contract = {}): Iterable<string> {
  for (const [list, keys = []] of Object.entries(contract) as [string, ({ name?: unknown } | undefined)[]?][]) {
    if (Array.isArray(keys) && keys.every((key) => typeof key?.name === 'string')) continue;
    yield `The "${list}" of its contract is not a list of keys. Make each with createStorageKey(name).`;
  }
}

function* nodeProblems({ name, definition, annotations }: GraphNode): Iterable<string> {
  yield* annotations.problems ?? [];
  if ('inner' in definition) return;
  if (typeof name !== 'string' || name.trim() === '') yield 'A node has no name. Give it one as the first argument.';
  if (definition.kind === 'function') yield* contractProblems(definition.contract);
  if ('branches' in definition) yield* forkProblems(definition);
  if (definition.kind !== 'graph') return;
  yield* toolProblems(definition.options.tools);
  yield* wiringProblems(definition.wiring());
}

function* settingProblems({ tools, maxIterations, timeout, budget = {} }: AgentDefinition): Iterable<string> {
  yield* toolProblems(tools);
  if (maxIterations !== undefined && !isCount(maxIterations)) {
    yield `Its maxIterations is ${maxIterations}. Use a whole number from 1, or Infinity.`;
  }
  for (const [name, amount] of Object.entries(budget) as [string, number | undefined][]) {
    if (amount !== undefined && !(amount >= 0)) yield `Its budget.${name} is ${amount}. Use a number from 0.`;
  }
  try {
    optionalMilliseconds(timeout, 'Its timeout');
  } catch (error) {
    yield messageOf(error);
  }
}

/** Every structural mistake of an agent and its graphs. */
export function structuralProblems(agent: AgentDefinition): GraphProblem[] {
  const problems = [...settingProblems(agent)].map((message) => ({ node: agent.name, message }));
  for (const [node, path] of everyNode(agent.strategy)) {
    for (const message of nodeProblems(node)) problems.push({ node: path, message });
  }
  return problems;
}

/** Throws one `InvalidGraph` that lists all the problems, if there are any. */
export function refuseProblems(subject: string, problems: readonly GraphProblem[]): void {
  if (problems.length === 0) return;
  const count = problems.length === 1 ? 'a mistake' : `${problems.length} mistakes`;
  const lines = problems.map(({ node, message }) => `\n  - ${node}: ${message}`);
  throw new AgentError('InvalidGraph', `${subject} has ${count}:${lines.join('')}`);
}
