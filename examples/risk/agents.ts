import { agent, agentNode, createStorageKey, node, strategy, type Failure } from 'polder';
import { z } from 'zod';
import { findOrder } from './tools.js';

// #region agent-node
const Risk = z.object({ level: z.enum(['low', 'medium', 'high']), reason: z.string() });

const question = createStorageKey<string>('input.question');
const analysis = createStorageKey('analysis.risk', Risk);
const failure = createStorageKey<Failure>('error.risk');
const final = createStorageKey<string>('output.final');

const riskAgent = agentNode('risk_agent', {
  role: 'You assess the fraud risk of orders.',
  prompt: '#{input.question}',
  tools: [findOrder],
  output: Risk,
  outputKey: analysis,
  errorKey: failure,
  maxTurns: 4,
});
// #endregion

// #region graph
const receive = node('receive', (text: string, { storage }) => storage.set(question, text), { writes: [question] });

const report = node(
  'report',
  (_: unknown, { storage }) => {
    const { level, reason } = storage.getValue(analysis);
    storage.set(final, `Risk is ${level}: ${reason}`);
  },
  { reads: [analysis], writes: [final] },
);

const escalate = node(
  'escalate',
  (_: unknown, { storage }) => storage.set(final, `Needs a manual review: ${storage.getValue(failure).code}`),
  { reads: [failure], writes: [final] },
);

const deliver = node('deliver', (_: unknown, { storage }) => storage.getValue(final), { reads: [final] });

const riskGraph = strategy<string, string>('risk_graph', ({ nodeStart, nodeFinish, edge, chain }) => {
  const assess = riskAgent.attempt();
  chain(nodeStart, receive, assess);
  edge(assess).onSuccessful().forwardTo(report);
  edge(assess).onFailure().forwardTo(escalate);
  chain(report, deliver, nodeFinish);
  chain(escalate, deliver);
});
// #endregion

export const risk = agent({ name: 'risk', input: z.string().min(1), model: 'demo/risk', strategy: riskGraph });
