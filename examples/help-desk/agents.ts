import { agent, agentNode, agentSession, team, TeamProtocols, type TeamProtocol } from 'polder';
import { z } from 'zod';

// #region nested
const billing = agentNode('billing', { role: 'You explain invoices and charges.', prompt: '#{input}' });
const technical = agentNode('technical', { role: 'You solve technical faults.', prompt: '#{input}' });
const reception = agentNode('reception', { role: 'You answer simple questions.', prompt: '#{input}' });

const specialists = team('specialists', {
  role: 'You handle billing and technical questions.',
  members: [billing, technical],
  protocol: TeamProtocols.market({ budget: 5, prices: { billing: 1, technical: 3 } }),
});

const desk = team('desk', { members: [reception, specialists], protocol: TeamProtocols.handoff() });
// #endregion

export const helpDesk = agent({ name: 'helpDesk', input: z.string().min(1), model: 'demo/help-desk', strategy: desk });

// #region custom
function roundRobin(turns: number): TeamProtocol<{ taken: number }> {
  return {
    name: 'roundRobin',
    initialState: { taken: 0 },
    contract: {},
    next({ members, state }) {
      const member = state.taken < turns ? members[state.taken++ % members.length] : undefined;
      return member ? { member: member.name } : { finish: true };
    },
    prepareAgentPrompt: (_, { task, history }) =>
      [task, ...history.map(({ member, result = 'no answer' }) => `${member}: ${result}`)].join('\n'),
  };
}
// #endregion

export const roundTable = agent({
  name: 'roundTable',
  input: z.string().min(1),
  model: 'demo/help-desk',
  strategy: team('table', { members: [billing, technical], protocol: roundRobin(3) }),
});

// #region session
const drafts = agentSession('drafts', { window: 4 });

const writer = agentNode('writer', { prompt: 'Draft a reply to: #{input}', session: drafts });
const editor = agentNode('editor', { prompt: 'Make that draft shorter.', session: drafts });
// #endregion

export const draftReply = agent({
  name: 'draftReply',
  input: z.string().min(1),
  model: 'demo/help-desk',
  strategy: team('drafting', { members: [writer, editor], protocol: TeamProtocols.sequential() }),
});
