import { describeEdge } from './edge.js';
import { labelText, stateId, titleText } from './mermaid-text.js';
import { structureOf, type GraphNode, type Node } from './node.js';
import type { ForkDefinition } from './parallel.js';
import type { Wiring } from './wiring.js';

const END = '[*]';

const indent = (lines: readonly string[]): string[] => lines.map((line) => `    ${line}`);

function transition(from: string, to: string, label = ''): string {
  return label === '' ? `${from} --> ${to}` : `${from} --> ${to} : ${labelText(label)}`;
}

/** Draws each use of a node as its own state, since one node may stand in several graphs. */
class Diagram {
  private states = 0;
  /** A graph may contain itself. */
  private readonly open = new Set<GraphNode>();

  private id(name: string): string {
    return stateId(name, ++this.states);
  }

  private state(node: GraphNode): { id: string; lines: string[] } {
    const id = this.id(node.name);
    const declaration = `state "${labelText(node.name)}" as ${id}`;
    const inside = this.inside(node);
    return { id, lines: inside ? [`${declaration} {`, ...indent(inside), '}'] : [declaration] };
  }

  private graph({ nodes, edgesFrom }: Wiring): string[] {
    const states = new Map(nodes.map((node) => [node, this.state(node)]));
    const idOf = (node: GraphNode): string => states.get(node)?.id ?? END;
    return [
      ...[...states.values()].flatMap(({ lines }) => lines),
      ...[...edgesFrom.values()].flat().map((edge) => transition(idOf(edge.from), idOf(edge.to), describeEdge(edge))),
    ];
  }

  private fork({ kind, branches, merge }: ForkDefinition): string[] {
    const fork = this.id('fork');
    const join = this.id('join');
    const states = branches.map((branch) => this.state(branch));
    return [
      `state ${fork} <<fork>>`,
      `state ${join} <<join>>`,
      ...states.flatMap(({ lines }) => lines),
      transition(END, fork),
      ...states.flatMap(({ id }) => [transition(fork, id, kind === 'map' ? 'each item' : ''), transition(id, join)]),
      transition(join, END, merge.kind),
    ];
  }

  private inside({ core }: GraphNode): string[] | undefined {
    const { definition } = core;
    if (this.open.has(core) || !(definition.kind === 'graph' || 'branches' in definition)) return undefined;
    this.open.add(core);
    const lines = definition.kind === 'graph' ? this.graph(definition.wiring()) : this.fork(definition);
    this.open.delete(core);
    return lines.length > 0 ? lines : undefined;
  }

  draw(root: GraphNode): string[] {
    const inside = this.inside(root);
    if (inside) return inside;
    const { id, lines } = this.state(root);
    return [...lines, transition(END, id), transition(id, END)];
  }
}

/** A graph as a Mermaid state diagram: subgraphs nested, branches between a fork and a join, edges labelled. */
export function asMermaidDiagram(graph: Node<never, unknown>): string {
  const root = structureOf(graph);
  const header = ['---', `title: ${titleText(root.name)}`, '---', 'stateDiagram-v2'];
  return [...header, ...indent(new Diagram().draw(root))].join('\n');
}
