// Makes the agents of a plan. The test writes an agents.ts that exports them. Every node passes the run's id on.
import {
  agent,
  AgentError,
  node,
  parallel,
  parallelMap,
  saga,
  singleRunStrategy,
  subAgent,
  subgraph,
  unwrap,
  type AnyAgent,
  type AnyNode,
  type Context,
  type Node,
} from 'polder';
import { z } from 'zod';
import type { Payment, Step } from './plan.js';
import { look, writes } from './tools.js';

type RunNode = Node<string, string>;
type Item = Payment & { run: string };

const common = {
  input: z.any(),
  model: 'scripted/model',
  tools: [...Object.values(writes), look],
  maxIterations: 1000,
};

function line(name: string, ...nodes: AnyNode[]): RunNode {
  return subgraph<string, string>(name, { freshHistory: true }, ({ nodeStart, nodeFinish, chain }) => {
    (chain as (...steps: unknown[]) => void)(nodeStart, ...nodes, nodeFinish);
  });
}

async function pay({ tool, run, label }: Item, ctx: Context) {
  unwrap(await ctx.callTool(writes[tool], { run, label }));
  return run;
}

/** The root agent, and then its sub-agents. `prefix` is part of every node's name. */
export function agentsOf(name: string, plan: Step, prefix: string, timeout?: number): AnyAgent[] {
  const subAgents: AnyAgent[] = [];
  let count = 0;

  function delegated<In>(strategy: Node<In, string>) {
    const made = agent({ name: `${name}_${subAgents.length + 1}`, ...common, strategy });
    subAgents.push(made);
    return subAgent(made);
  }

  function nodeOf(step: Step): RunNode {
    const own = `${prefix}${++count}`;
    switch (step.kind) {
      case 'write':
        return node(own, (run: string, ctx) => pay({ ...step, run }, ctx));
      case 'read':
        return node(own, async (run: string, ctx) => {
          unwrap(await ctx.callTool(look, { run }));
          return run;
        });
      case 'sequence':
        return line(own, ...step.steps.map(nodeOf));
      case 'parallel':
        return parallel(own, step.steps.map(nodeOf)).fold('', (_, run) => run);
      case 'subAgent':
        return delegated(nodeOf(step.step));
      case 'saga':
        return saga(nodeOf(step.step));
      case 'map': {
        const items = node('items', (run: string) => step.payments.map((payment) => ({ ...payment, run })));
        const branch = step.inSubAgents ? delegated(node('item', pay)) : node('item', pay);
        const each = parallelMap('each', branch, { concurrency: step.concurrency }).fold('', (_, run) => run);
        return line(own, items, each);
      }
      case 'model': {
        const task = node('task', (run: string) => JSON.stringify({ run, payments: step.payments }));
        const check = node('check', (answer: string) => {
          if (answer === 'gave up') throw new AgentError('app.GaveUp', 'The model gave up.');
          return answer;
        });
        return line(own, task, singleRunStrategy(), check);
      }
    }
  }

  const begin = node('begin', (run: string) => run);
  return [agent({ name, ...common, timeout, strategy: line('root', begin, nodeOf(plan)) }), ...subAgents];
}
