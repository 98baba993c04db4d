// Graphs as data, so that a test can draw one, edit it, and have both built.
import {
  node,
  parallel,
  parallelMap,
  saga,
  strategy,
  subAgent,
  unwrap,
  user,
  type Agent,
  type Context,
  type Node,
} from 'polder';
import { fetchPrice, pay, payWithApproval } from './tools.js';

export type Shape = { name: string; was?: string } & (
  | { kind: 'think' | 'read' | 'ask' | 'sleep' | 'pure'; label: string; wording?: string }
  | { kind: 'pay' | 'approved'; label: string; salt?: 'clock' | 'random' }
  | { kind: 'line' | 'parallel' | 'body' | 'twice' | 'map' | 'saga' | 'agent'; parts: Shape[] }
);

/** What passes from node to node. `lane` tells a map's items and a loop's rounds apart. */
export interface Report {
  order: string;
  lane: string;
  heard: string[];
}
type Step = Node<Report, Report>;

function line(name: string, steps: Step[]): Step {
  return strategy<Report, Report>(name, ({ nodeStart, nodeFinish, edge }) => {
    steps.forEach((one, index) => edge(steps[index - 1] ?? nodeStart).forwardTo(one));
    edge(steps.at(-1) ?? nodeStart).forwardTo(nodeFinish);
  });
}

async function act(shape: Shape & { label: string }, { order, lane }: Report, ctx: Context): Promise<string> {
  const label = shape.label + lane;
  switch (shape.kind) {
    case 'think':
      ctx.llm.appendPrompt(user(`${order}\n${label}\n${shape.wording ?? ''}`));
      return (await ctx.llm.requestLLM()).text;
    case 'read':
      return unwrap(await ctx.callTool(fetchPrice, { order, label }));
    case 'ask':
      return unwrap(await ctx.askHuman({ question: `${label}\n${shape.wording ?? ''}` }));
    case 'sleep':
      return ctx.sleep(1).then(() => label);
    case 'pure':
      return label;
    default: {
      const salt = shape.salt && { clock: Date.now(), random: Math.random() }[shape.salt];
      return unwrap(await ctx.callTool(shape.kind === 'pay' ? pay : payWithApproval, { order, label, salt }));
    }
  }
}

const joined = (reports: Report[], lane = reports[0]!.lane): Report => ({
  order: reports[0]!.order,
  lane,
  heard: [...new Set(reports.flatMap(({ heard }) => heard))].sort(),
});

function built(shape: Shape, agents: (shape: Shape) => Agent<Report, Report>): Step {
  const { name } = shape;
  if ('label' in shape)
    return node(name, async (report: Report, ctx) => ({
      ...report,
      heard: [...report.heard, await act(shape, report, ctx)],
    }));
  if (shape.kind === 'agent') return subAgent(agents(shape), { name });
  const parts = shape.parts.map((part) => build(part, agents));
  const inLanes = (report: Report) => [1, 2].map((lane) => ({ ...report, lane: `${report.lane}.${lane}` }));
  switch (shape.kind) {
    case 'line':
      return line(name, parts);
    case 'saga':
      return saga(line(name, parts));
    case 'parallel':
      return parallel(name, parts)
        .collect()
        .transform((reports) => joined(reports));
    case 'map': {
      const all = parallelMap('all', line('item', parts)).collect();
      return node(name, async (report: Report, ctx) => joined(await ctx.run(all, inLanes(report)), report.lane));
    }
    default:
      return node(name, async (given: Report, ctx) => {
        const ends: Report[] = [];
        for (let report of shape.kind === 'twice' ? inLanes(given) : [given]) {
          for (const part of parts) report = await ctx.run(part, report);
          ends.push(report);
        }
        return joined(ends, given.lane);
      });
  }
}

export function build(shape: Shape, agents: (shape: Shape) => Agent<Report, Report>): Step {
  const step = built(shape, agents);
  return shape.was ? step.renamedFrom(shape.was) : step;
}
