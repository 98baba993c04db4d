import { agent, agentNode, createStorageKey, team, TeamProtocols } from 'polder';
import { z } from 'zod';

// #region members
const findings = createStorageKey<string>('research_result');
const verdict = createStorageKey<string>('review_result');

const researcher = agentNode('researcher', {
  role: 'You research a topic and report the facts.',
  prompt: 'Research this: #{agentInput}',
  outputKey: findings,
});

const reviewer = agentNode('reviewer', {
  role: 'You review research for gaps and errors.',
  // Without this placeholder the reviewer would still run second, and see none of the research.
  instruction: 'Review these findings:\n#{research_result}',
  prompt: 'The topic was: #{agentInput}',
  outputKey: verdict,
});
// #endregion

// #region team
const desk = team('desk', {
  members: [researcher, reviewer],
  protocol: TeamProtocols.none(({ nodeStart, nodeFinish, chain }) =>
    chain(nodeStart, researcher, reviewer, nodeFinish),
  ),
});

export const research = agent({ name: 'research', input: z.string().min(1), model: 'demo/research', strategy: desk });
// #endregion

const outsider = agentNode('outsider', {
  role: 'You give a second opinion that owes nothing to the first.',
  prompt: 'What do you know of this: #{agentInput}',
});

/** The edge orders the two, and the outsider's contract does not name the research. */
export const secondOpinion = agent({
  name: 'secondOpinion',
  input: z.string().min(1),
  model: 'demo/research',
  strategy: team('panel', { members: [researcher, outsider], protocol: TeamProtocols.sequential() }),
});
