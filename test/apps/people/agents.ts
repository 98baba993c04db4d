import {
  agent,
  agentNode,
  askUserTool,
  conversationStrategy,
  functionalStrategy,
  node,
  nodeExecuteSingleTool,
  parallel,
  singleRunStrategy,
  strategy,
  subAgent,
  team,
  TeamProtocols,
  tellUserTool,
  unwrap,
  user,
  type Node,
} from 'polder';
import { z } from 'zod';
import { close, double, email, refund, slow } from './tools.js';

const common = {
  input: z.string(),
  model: 'demo/people',
  tools: [refund, close, email, slow, double, askUserTool(), tellUserTool()],
} as const;

export const calls = agent({ name: 'calls', ...common, strategy: singleRunStrategy() });
export const chat = agent({ name: 'chat', ...common, strategy: conversationStrategy() });
export const brief = agent({ name: 'brief', ...common, strategy: conversationStrategy({ idleTimeout: 1 }) });
export const forgetful = agent({
  name: 'forgetful',
  ...common,
  strategy: conversationStrategy({ compression: { isHistoryTooBig: (prompt) => prompt.length > 3 } }),
});

const emailThenRefund = node('work', async (ledger: string, ctx) => {
  unwrap(await ctx.callTool(email, { ledger }));
  const amount = unwrap(await ctx.askHuman({ question: 'How much?', answer: z.number().max(1000) }));
  return unwrap(await ctx.callTool(refund, { ledger, amount }));
});

function nested(depth: number): Node<string, string> {
  return strategy(`level${depth}`, ({ nodeStart, nodeFinish, chain }) =>
    chain(nodeStart, depth === 0 ? emailThenRefund : nested(depth - 1), nodeFinish),
  );
}

export const depth0 = agent({ name: 'depth0', ...common, strategy: nested(0) });
export const depth1 = agent({ name: 'depth1', ...common, strategy: nested(1) });
export const depth3 = agent({ name: 'depth3', ...common, strategy: nested(3) });
export const delegates = agent({ name: 'delegates', ...common, strategy: subAgent(depth1) });
export const twins = agent({
  name: 'twins',
  ...common,
  strategy: parallel('both', [
    subAgent(delegates),
    strategy<string, string>('other', (graph) => graph.chain(graph.nodeStart, subAgent(delegates), graph.nodeFinish)),
  ]).collect(),
});

export const impatient = agent({
  name: 'impatient',
  input: z.object({ ledger: z.string(), amount: z.number() }),
  strategy: strategy<{ ledger: string; amount: number }, string>(
    'impatient',
    ({ nodeStart, nodeFinish, edge, chain }) => {
      const pay = nodeExecuteSingleTool('pay', refund, { approvalTimeout: 100 });
      chain(nodeStart, pay);
      edge(pay).onSuccessful().forwardTo(nodeFinish);
      edge(pay)
        .onFailure(({ code }) => code === 'TimedOut')
        .transformed(() => 'escalated')
        .forwardTo(nodeFinish);
    },
  ),
});

export const deaf = agent({
  name: 'deaf',
  ...common,
  strategy: functionalStrategy('deaf', async (_: string, ctx) => {
    ctx.reply(`Got ${unwrap(await ctx.nextMessage())}`);
    return unwrap(await ctx.askHuman({ question: 'Shall I stop?' }));
  }),
});

const say = (name: string) =>
  node(
    name,
    async (text: string, { llm }) => (llm.appendPrompt(user(`${text} ${name}`)), (await llm.requestLLM()).text),
  );

export const duet = agent({ name: 'duet', ...common, strategy: parallel('duet', [say('a'), say('b')]).collect() });

export const narrates = agent({
  name: 'narrates',
  ...common,
  strategy: functionalStrategy('narrates', async (text: string, ctx) => {
    ctx.emit('doubled', await ctx.callTool(double, { value: 2 }));
    ctx.llm.appendPrompt(user(text));
    const reply = ctx.llm.requestLLM();
    await Promise.resolve().then().then().then().then();
    ctx.emit('during', new Date(5));
    return (await reply).text;
  }),
});

export const proposes = agent({
  name: 'proposes',
  ...common,
  strategy: strategy<string, string>('proposes', ({ nodeStart, nodeFinish, chain }) => {
    const pay = node('pay', async (amount: string, ctx) =>
      unwrap(await ctx.callTool(refund, { ledger: ctx.agentInput as string, amount: Number(amount) })),
    );
    const check = node('check', async (paid: string, ctx) => (unwrap(await ctx.askHuman({ question: 'Fine?' })), paid));
    chain(nodeStart, say('amount'), pay, check, nodeFinish);
  }),
});

export const crew = agent({
  name: 'crew',
  ...common,
  strategy: team('crew', {
    members: [agentNode('clerk', { prompt: '#{input}', tools: [askUserTool(), refund] })],
    protocol: TeamProtocols.sequential(),
  }),
});
