// An agent's graph, with its open runs on it, beside its nodes' contracts and its tools.
import { ArrowLeft } from 'lucide-react';
import type { ReactNode } from 'react';
import { counted } from '../../core/text.js';
import { nodeAt, type GraphDescription, type NodeDescription } from '../../graph/describe.js';
import type { AgentView, Positions, ToolView } from '../../http/shapes.js';
import { useApi, useSession } from '../api/queries.js';
import { GraphView } from '../graph/graph-view.js';
import { changeQuery, linkTo, usePlace } from '../location.js';
import { Badge } from '../ui/badges.js';
import { IconButton } from '../ui/controls.js';
import { useFirst } from '../ui/screen.js';
import { Contained } from '../ui/states.js';
import { Facts, Section, Text, Value } from '../ui/values.js';

/** To count them, the server asks runs where they are. */
const POSITIONS_EVERY_MS = 10_000;

const KINDS: Record<NodeDescription['kind'], string> = {
  function: 'Function',
  graph: 'Graph',
  parallel: 'Parallel branches',
  map: 'Parallel map',
  subAgent: 'Sub-agent',
};

/** A node that is used in several places is described once, under its first path. */
function nodeOnPath(
  graph: GraphDescription,
  path: string,
): { node: NodeDescription; parent?: NodeDescription } | undefined {
  let found: ReturnType<typeof nodeOnPath> = { node: nodeAt(graph, graph.root) };
  for (let at = found.node.name; at !== path; at = `${at}/${found.node.name}`) {
    const parent: NodeDescription = found.node;
    const node = parent.children
      .map((use) => nodeAt(graph, use))
      .find(({ name }) => `${path}/`.startsWith(`${at}/${name}/`));
    if (!node) return undefined;
    found = { node, parent };
  }
  return found;
}

function keysText(sure: readonly string[] = [], optional: readonly string[] = []): string {
  return [...sure, ...optional.map((key) => `${key}?`)].join(', ');
}

function readsOf({ contract }: NodeDescription): string {
  return keysText(contract?.reads, contract?.optionalReads);
}

function writesOf({ contract }: NodeDescription): string {
  return keysText(contract?.writes, contract?.optionalWrites);
}

function openAt(path: string, positions: Positions | undefined): number {
  const inside = Object.entries(positions?.nodes ?? {}).filter(([at]) => `${at}/`.startsWith(`${path}/`));
  return inside.reduce((sum, [, count]) => sum + count, 0);
}

interface NodeProps {
  graph: GraphDescription;
  path: string;
  node: NodeDescription;
  parent?: NodeDescription;
  positions?: Positions;
}

function NodePane({ graph, path, node, parent, positions }: NodeProps): ReactNode {
  const { name, kind, contract, merge, agent, promptSource } = node;
  const nameOf = (end: number | string): string => {
    const use = typeof end === 'number' ? parent?.children[end] : undefined;
    return use ? nodeAt(graph, use).name : `${end}`;
  };
  const edges = parent?.edges.filter(({ from }) => nameOf(from) === name) ?? [];
  return (
    <>
      <div className="pane-bar">
        <IconButton icon={ArrowLeft} label="Back to all nodes" onClick={() => changeQuery({ node: undefined })} />
        <h2 className="clipped">{name}</h2>
        <span className="faint clipped path">{path}</span>
      </div>
      <div className="pane-body stack" tabIndex={0}>
        <Facts
          of={[
            ['Kind', KINDS[kind]],
            ['Runs', agent && <a href={linkTo(['agents', agent])}>{agent}</a>],
            ['Ends by', merge],
            ['Open runs here', positions && `${openAt(path, positions)}`],
            ['Reads', contract && (readsOf(node) || 'Nothing')],
            ['Writes', contract && (writesOf(node) || 'Nothing')],
            ['Removes', keysText(contract?.removes)],
            ['Contract', kind === 'function' && !contract && 'None declared, so it may touch any key'],
          ]}
        />
        {edges.length > 0 && (
          <Section title="Edges, in the order in which they are tried">
            <Facts of={edges.map(({ to, text }) => [`→ ${nameOf(to)}`, text || 'Always'])} />
          </Section>
        )}
        {promptSource && (
          <Section title="Prompt">
            <Value of={promptSource} />
          </Section>
        )}
      </div>
    </>
  );
}

function Tool({ tool: { name, description, effect, parameters } }: { tool: ToolView }): ReactNode {
  return (
    <details className="tool-entry">
      <summary>
        <b>{name}</b> <Badge tone={effect === 'read' ? 'neutral' : 'tool'}>{effect}</Badge>
      </summary>
      <div className="stack tight">
        <Text>{description}</Text>
        <Value of={parameters} />
      </div>
    </details>
  );
}

function Overview({
  agent,
  graph,
  positions,
}: {
  agent: AgentView;
  graph: GraphDescription;
  positions?: Positions;
}): ReactNode {
  const [nodes, more] = useFirst(graph.nodes.slice(graph.nodes.length > 1 ? 1 : 0), 50);
  const { open = 0, unplaced = 0, partial } = positions ?? {};
  return (
    <>
      <div className="pane-bar">
        <h2>Nodes and contracts</h2>
        {positions && (
          <a className="pushed" href={linkTo(['runs'], { agent: agent.name, status: 'running' })}>
            {partial && 'Over '}
            {counted(open, 'open run')}
          </a>
        )}
      </div>
      <div className="pane-body stack" tabIndex={0}>
        {unplaced > 0 && <p className="faint">No worker has told where {unplaced} of the open runs are.</p>}
        <table className="linked contracts">
          <thead>
            <tr>
              <th>Node</th>
              <th>Reads</th>
              <th>Writes</th>
              <th className="number">Open</th>
            </tr>
          </thead>
          <tbody>
            {nodes.map((node) => {
              const undeclared = node.kind === 'function' && !node.contract && <span className="faint">any</span>;
              return (
                <tr key={node.path}>
                  <td>
                    <button
                      type="button"
                      className="text-button row-link"
                      onClick={() => changeQuery({ node: node.path })}
                    >
                      {node.path.slice(node.path.indexOf('/') + 1)}
                    </button>
                  </td>
                  <td>{readsOf(node) || undeclared}</td>
                  <td>{writesOf(node) || undeclared}</td>
                  <td className="number">{openAt(node.path, positions) || ''}</td>
                </tr>
              );
            })}
          </tbody>
        </table>
        {more}
        {Boolean(agent.tools?.length) && (
          <Section title="Tools">
            {agent.tools?.map((tool) => (
              <Tool key={tool.name} tool={tool} />
            ))}
          </Section>
        )}
      </div>
    </>
  );
}

export function AgentGraph({ agent, graph }: { agent: AgentView; graph: GraphDescription }): ReactNode {
  const { isLive } = useSession();
  const { node: path } = usePlace().query;
  const positions = useApi(
    'GET /api/agents/:name/positions',
    { of: agent.name },
    { enabled: isLive, everyMs: POSITIONS_EVERY_MS },
  ).data;
  const chosen = path === undefined ? undefined : nodeOnPath(graph, path);
  return (
    <div className="panes two">
      <section className="card pane">
        <Contained what="The graph">
          <GraphView
            graph={graph}
            chosen={path}
            openRuns={positions?.nodes}
            onChoose={(node) => changeQuery({ node })}
          />
        </Contained>
      </section>
      <section className="card pane">
        {path && chosen ? (
          <NodePane graph={graph} path={path} positions={positions} {...chosen} />
        ) : (
          <Overview agent={agent} graph={graph} positions={positions} />
        )}
      </section>
    </div>
  );
}
