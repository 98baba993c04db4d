import { agent, agentNode, team, TeamProtocols, type TeamProtocol } from 'polder';
import { z } from 'zod';

export { research, secondOpinion } from '../../../examples/research/agents.js';

const ann = agentNode('ann', { role: 'Ann analyses.', prompt: '#{input}' });
const bob = agentNode('bob', { role: 'Bob builds.', prompt: '#{input}' });

const under = (name: string, protocol: TeamProtocol<unknown>) =>
  agent({ name, input: z.string(), model: 'test/model', strategy: team('team', { members: [ann, bob], protocol }) });

export const none = under(
  'none',
  TeamProtocols.none(({ nodeStart, nodeFinish, chain }) => chain(nodeStart, bob, ann, nodeFinish)),
);
export const sequential = under('sequential', TeamProtocols.sequential());
export const hierarchical = under('hierarchical', TeamProtocols.hierarchical());
export const swarm = under('swarm', TeamProtocols.swarm());
export const handoff = under('handoff', TeamProtocols.handoff());
export const blackboard = under('blackboard', TeamProtocols.blackboard());
export const contractNet = under('contractNet', TeamProtocols.contractNet());
export const market = under('market', TeamProtocols.market({ budget: 4, prices: { ann: 3, bob: 1 } }));
