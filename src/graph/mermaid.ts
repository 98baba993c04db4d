import { describeGraph, nodeAt, type GraphDescription, type NodeDescription, type NodeUse } from './describe.js';
import type { Node } from './node.js';

const END = '[*]';

const entity = (character: string): string => `#${character.codePointAt(0)};`;

const UNSAFE = new RegExp(
  [
    /["#$%&*:;<[\\\]`{|}~\p{Cc}\p{Zl}\p{Zp}]/u,
    // Emphasis, arrows, and what starts a Markdown block or a link.
    /(?<![\p{L}\p{N}])_|_(?![\p{L}\p{N}])|(?<=-)[->]|^[\s>+=-]|\s$|(?<=^\d+)[.)]|(?<=www)\./u,
    // Mermaid takes "direction LR" for a command wherever it stands on a line.
    /(?<=direction)\s/u,
  ]
    .map(({ source }) => source)
    .join('|'),
  'giu',
);

/** An author's text on a state or an edge, as Mermaid shows it, and never as syntax, Markdown or HTML. */
function labelText(text: string): string {
  return text.replace(UNSAFE, entity);
}

/** A YAML string for the front matter. Mermaid strips tags from a title, and decodes no entity in it. */
function titleText(text: string): string {
  if (/^[a-z][\w-]*$/i.test(text) && !/^(true|false|null)$/i.test(text)) return text;
  const oneLine = text.replace(/[\s\p{Cc}]+/gu, ' ');
  return JSON.stringify(oneLine.replaceAll('<', '‹').replaceAll('>', '›')).replaceAll('%', '\\x25');
}

/** An id that recalls the name. The number keeps it apart from other ids and from Mermaid's keywords. */
function stateId(name: string, number: number): string {
  return `${name.replace(/[^a-zA-Z0-9]+/g, '_').replace(/^_|_$/g, '') || 'node'}_${number}`;
}

const indent = (lines: readonly string[]): string[] => lines.map((line) => `    ${line}`);

function transition(from: string, to: string, label = ''): string {
  return label === '' ? `${from} --> ${to}` : `${from} --> ${to} : ${labelText(label)}`;
}

/** Draws each use of a node as its own state, since one node may stand in several graphs. */
class Diagram {
  private states = 0;
  /** A graph may contain itself. */
  private readonly open = new Set<NodeDescription>();

  constructor(private readonly description: GraphDescription) {}

  private id(name: string): string {
    this.states++;
    return stateId(name, this.states);
  }

  private state(use: NodeUse): { id: string; lines: string[] } {
    const node = nodeAt(this.description, use);
    const id = this.id(node.name);
    const declaration = `state "${labelText(node.name)}" as ${id}`;
    const inside = this.inside(node);
    return { id, lines: inside ? [`${declaration} {`, ...indent(inside), '}'] : [declaration] };
  }

  private graph({ children, edges }: NodeDescription): string[] {
    const states = children.map((child) => this.state(child));
    const idOf = (end: number | string): string => (typeof end === 'number' && states[end]?.id) || END;
    return [
      ...states.flatMap(({ lines }) => lines),
      ...edges.map(({ from, to, text }) => transition(idOf(from), idOf(to), text)),
    ];
  }

  private fork({ kind, children, merge }: NodeDescription): string[] {
    const fork = this.id('fork');
    const join = this.id('join');
    const states = children.map((branch) => this.state(branch));
    return [
      `state ${fork} <<fork>>`,
      `state ${join} <<join>>`,
      ...states.flatMap(({ lines }) => lines),
      transition(END, fork),
      ...states.flatMap(({ id }) => [transition(fork, id, kind === 'map' ? 'each item' : ''), transition(id, join)]),
      transition(join, END, merge),
    ];
  }

  private inside(node: NodeDescription): string[] | undefined {
    if (this.open.has(node) || node.kind === 'function' || node.kind === 'subAgent') return undefined;
    this.open.add(node);
    const lines = node.kind === 'graph' ? this.graph(node) : this.fork(node);
    this.open.delete(node);
    return lines.length > 0 ? lines : undefined;
  }

  draw(root: NodeUse): string[] {
    const inside = this.inside(nodeAt(this.description, root));
    if (inside) return inside;
    const { id, lines } = this.state(root);
    return [...lines, transition(END, id), transition(id, END)];
  }
}

/** A graph as a Mermaid state diagram: subgraphs nested, branches between a fork and a join, edges labelled. */
export function asMermaidDiagram(graph: Node<never, unknown>): string {
  const description = describeGraph(graph);
  const { root } = description;
  const header = ['---', `title: ${titleText(nodeAt(description, root).name)}`, '---', 'stateDiagram-v2'];
  return [...header, ...indent(new Diagram(description).draw(root))].join('\n');
}
