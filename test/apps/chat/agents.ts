import {
  agent,
  agentNode,
  agentTool,
  annotate,
  conversationStrategy,
  llmAsAJudge,
  node,
  nodeLLMCompressHistory,
  nodeLLMModerateText,
  nodeLLMRequest,
  nodeLLMRequestStructured,
  parallel,
  singleRunStrategy,
  strategy,
  subAgent,
  subgraphWithRetrySimple,
  team,
  TeamProtocols,
  type Node,
} from 'polder';
import { z } from 'zod';
import { look, pay } from './tools.js';

const common = { input: z.string(), model: 'test/model' } as const;

export const clerk = agent({ ...common, name: 'clerk', tools: [pay, look], strategy: singleRunStrategy() });

export const speaker = agent({ ...common, name: 'speaker', strategy: singleRunStrategy() });

export const chat = agent({
  ...common,
  name: 'chat',
  tools: [pay, look, agentTool(clerk)],
  strategy: conversationStrategy(),
});

export const brief = agent({
  ...common,
  name: 'brief',
  tools: [pay],
  strategy: conversationStrategy({ idleTimeout: 1, remember: true }),
});

export const compressing = agent({
  ...common,
  name: 'compressing',
  tools: [pay],
  strategy: conversationStrategy({ compression: { isHistoryTooBig: (prompt) => prompt.length > 5 } }),
});

/** A conversation of the user's own, which nothing can interrupt, and which gives no `ctx.reply`. */
export const homemade = agent({
  ...common,
  name: 'homemade',
  tools: [pay],
  strategy: strategy<string, string>('homemade', ({ nodeStart, nodeFinish, edge, chain }) => {
    const listen = node('listen', (_: unknown, ctx) => ctx.nextMessage());
    const loop = singleRunStrategy();
    chain(nodeStart, listen);
    edge(listen).onSuccessful().forwardTo(loop);
    edge(listen)
      .onFailure()
      .transformed(() => '')
      .forwardTo(nodeFinish);
    chain(loop, listen);
  }),
});

const lookUp = '[{"name":"look","args":{"what":"SECRET"}}]';
const member = (name: string, audience?: 'user') => agentNode(name, { prompt: lookUp, tools: [look], audience });
const given = (input: string, step: Node<string, unknown>) =>
  strategy<unknown, unknown>(`with-${step.name}`, ({ nodeStart, nodeFinish, edge }) => {
    edge(nodeStart)
      .transformed(() => input)
      .forwardTo(step);
    edge(step).forwardTo(nodeFinish);
  });
const shown = <In, Out>(step: Node<In, Out>) => annotate(step, { audience: 'user' });

/** A router that may also end its graph. */
const gate = strategy<unknown, unknown>('gate', ({ nodeStart, nodeFinish, edge }) => {
  const [screen, answer] = [nodeLLMRequest('screen'), nodeLLMRequest('publicAfterGate')];
  edge(nodeStart)
    .transformed(() => 'x')
    .forwardTo(screen);
  edge(screen)
    .onTextMessage((text) => text === 'SPAM')
    .forwardTo(nodeFinish);
  edge(screen)
    .transformed(() => 'x')
    .forwardTo(answer);
  edge(answer).forwardTo(nodeFinish);
});

/** Each step asks a model. Only the nodes whose names begin with "public" speak to the user. */
export const backstage = agent({
  ...common,
  name: 'backstage',
  maxIterations: 500,
  strategy: strategy<string, string>('backstage', ({ nodeStart, nodeFinish, edge }) => {
    const steps = [
      given('x', nodeLLMRequest('router')),
      shown(given('x', nodeLLMModerateText('moderation'))),
      shown(given('x', nodeLLMRequestStructured('extraction', z.object({ name: z.string() })))),
      shown(llmAsAJudge<unknown>('judge', { task: 'Judge.' })),
      shown(nodeLLMCompressHistory<unknown>('shrink')),
      shown(given('x', parallel('both', [nodeLLMRequest('left'), nodeLLMRequest('right')]).collect())),
      team('crew', {
        members: [member('inner'), member('last')],
        protocol: TeamProtocols.sequential(),
        prompt: 'Go.',
      }),
      shown(given(lookUp, subAgent(clerk))),
      shown(
        given(
          'x',
          subgraphWithRetrySimple('drafts', { maxRetries: 1, condition: () => true }, nodeLLMRequest('draft')),
        ),
      ),
      shown(given('x', annotate(nodeLLMRequest('marked'), { audience: 'server' }))),
      shown(node('asking', (_: unknown, { llm }) => llm.requestLLM({ audience: 'server' }))),
      shown(gate),
      given('x', shown(nodeLLMRequest('publicNode'))),
      node('publicRequest', (_: unknown, { llm }) => llm.requestLLM({ audience: 'user' })),
      team('panel', {
        members: [agentNode('publicMember', { prompt: 'x', audience: 'user' })],
        protocol: TeamProtocols.sequential(),
        prompt: 'Go.',
      }),
      given('for the user', shown(subAgent(speaker))),
      agentNode('publicAnswer', { prompt: 'x' }),
    ] as Node<unknown, string>[];
    for (const [index, step] of steps.entries()) edge(steps[index - 1] ?? nodeStart).forwardTo(step);
    edge(steps.at(-1)!).forwardTo(nodeFinish);
  }),
});
