import type { GraphNode } from './node.js';

/** The nodes directly inside a node. */
export function childrenOf(parent: GraphNode): readonly GraphNode[] {
  const { definition } = parent.core;
  if (definition.kind === 'graph') return definition.wiring().nodes;
  return 'branches' in definition ? definition.branches : [];
}

/** Every node under a root, once, with the first path that reaches it. Wrapped nodes follow their wrappers. */
export function everyNode(root: GraphNode): Map<GraphNode, string> {
  const paths = new Map<GraphNode, string>();
  function visit(node: GraphNode, path: string): void {
    if (paths.has(node)) return;
    paths.set(node, path);
    if ('inner' in node.definition) visit(node.definition.inner, path);
    else for (const child of childrenOf(node)) visit(child, `${path}/${child.name}`);
  }
  visit(root, root.name);
  return paths;
}
