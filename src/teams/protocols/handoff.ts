import { AgentError } from '../../graph/kit.js';
import { objectOf, text } from '../../library/shapes.js';
import { protocolTool, type TeamProtocol } from '../protocol.js';
import { unknownMember } from '../routing.js';
import { field, memberName, paragraphs, roster, section } from './wording.js';

interface Handoff {
  from: string;
  to: string;
  memo: string;
}

interface Handoffs {
  made: Handoff[];
  pending?: Handoff;
}

/** The first member starts. Each answers, which ends the team, or calls `transfer_to`. There is no supervisor. */
export function handoff(): TeamProtocol<unknown> {
  const protocol: TeamProtocol<Handoffs> = {
    name: 'handoff',
    initialState: { made: [] },
    contract: {},
    tools: (members) => [
      protocolTool({
        name: 'transfer_to',
        description: paragraphs(
          'Hands the task to a member who suits it better, and ends your turn.',
          section('Members', roster(members)),
        ),
        input: objectOf({
          member: memberName(members, 'Who takes over.'),
          memo: field(text, 'What you found out and did, and what is left. They see nothing else of your turn.', ''),
        }),
        endsTurn: true,
        execute({ member: to, memo }, { state }, { name: from }) {
          const refusal =
            unknownMember(to, members) ??
            (to === from ? 'You cannot transfer to yourself. Answer, or name another member.' : undefined) ??
            (state.pending && state.pending.to !== to ? `You already transferred to ${state.pending.to}.` : undefined);
          if (refusal !== undefined) throw new AgentError('InvalidToolCall', refusal);
          state.pending = { from, to, memo };
          return `${to} takes over when your turn ends.`;
        },
      }),
    ],
    next({ history, members, state }) {
      const last = history.at(-1);
      if (!last) return { member: members[0]?.name ?? '' };
      if (last.error) throw new AgentError(last.error.code, last.error.message, { node: last.error.node });
      const { pending } = state;
      if (!pending) return { finish: true };
      state.made.push(pending);
      delete state.pending;
      return { member: pending.to, input: pending.memo };
    },
    prepareAgentPrompt(_, { task, state }) {
      const path = state.made.map(({ from, to, memo }) => `${from} to ${to}: ${memo}`);
      return paragraphs(task, section('Handoffs so far', path));
    },
  };
  return protocol;
}
