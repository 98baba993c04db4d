import {
  agent,
  agentNode,
  createStorageKey,
  node,
  nodeExecuteSingleTool,
  nodeExecuteTools,
  nodeLLMRequest,
  nodeLLMSendToolResults,
  parallel,
  strategy,
  subgraph,
} from 'polder';
import { z } from 'zod';
import { findOrder, refund } from './tools.js';

// #region loop
const toolLoop = strategy<string, string>('toolLoop', ({ nodeStart, nodeFinish, edge, chain }) => {
  const ask = nodeLLMRequest('ask');
  const act = nodeExecuteTools('act');
  const report = nodeLLMSendToolResults('report');
  chain(nodeStart, ask);
  chain(act, report);
  for (const reply of [ask, report]) {
    edge(reply).onToolCalls().forwardTo(act);
    edge(reply).onTextMessage().forwardTo(nodeFinish);
  }
});
// #endregion

// #region agent
export const helpDesk = agent({
  name: 'helpDesk',
  input: z.string(),
  model: 'demo/refunds',
  tools: [findOrder, refund],
  strategy: toolLoop,
});
// #endregion

const Ticket = z.object({ orderId: z.string().min(1), complaint: z.string() });
type Ticket = z.infer<typeof Ticket>;

// #region storage
const ticket = createStorageKey('ticket', Ticket);

const remember = node(
  'remember',
  (input: Ticket, { storage }) => {
    storage.set(ticket, input);
    return { id: input.orderId };
  },
  { writes: [ticket] },
);
// #endregion

// #region subgraph
const resolve = subgraph<string, string>('resolve', { tools: [refund] }, ({ nodeStart, nodeFinish, chain }) => {
  chain(nodeStart, toolLoop, nodeFinish);
});
// #endregion

// #region parallel
const draft = (tone: string) =>
  agentNode(tone, {
    instruction: `Write a ${tone} reply.`,
    prompt: 'Complaint: #{ticket:complaint}\nOutcome: #{input}',
  });

const answer = parallel('answer', [draft('formal'), draft('warm')]).selectByMax((text) => -text.length);
// #endregion

// #region edges
const handleTicket = strategy<Ticket, string>('ticket', ({ nodeStart, nodeFinish, edge, chain }) => {
  const lookUp = nodeExecuteSingleTool('lookUp', findOrder);
  const settle = resolve.attempt();

  chain(nodeStart, remember, lookUp);
  edge(lookUp)
    .onFailure()
    .transformed((error) => error.message)
    .forwardTo(nodeFinish);
  edge(lookUp)
    .onSuccessful((order) => !order.delivered)
    .transformed((order) => `Refund order ${order.id}, which never arrived.`)
    .label('not delivered')
    .forwardTo(settle);
  edge(lookUp)
    .transformed(() => 'The order was delivered.')
    .forwardTo(answer);
  edge(settle).onSuccessful().forwardTo(answer);
  edge(settle)
    .onFailure()
    .transformed(() => 'A colleague will look into it.')
    .forwardTo(answer);
  chain(answer, nodeFinish);
});
// #endregion

export const tickets = agent({
  name: 'tickets',
  input: Ticket,
  model: 'demo/refunds',
  budget: { modelCalls: 20 },
  timeout: '7 days',
  strategy: handleTicket,
});
