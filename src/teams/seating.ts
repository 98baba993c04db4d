import type { Context } from '../graph/context.js';
import { workflowTool } from '../graph/tool.js';
import type { TeamMember, TeamProtocol } from './protocol.js';
import type { Seat } from './seat.js';
import type { TeamLog } from './team-log.js';

/** Joins a member to its team's protocol and log. */
export function seatFor<State>(member: TeamMember, protocol: TeamProtocol<State>, log: TeamLog<State>): Seat {
  const given = protocol.tools?.(log.members) ?? [];
  const tools = given.map((tool) =>
    workflowTool({
      name: tool.name,
      description: tool.description,
      input: tool.input,
      execute(args, ctx: Context) {
        const team = log.view(ctx);
        const result = tool.execute(args, team, member);
        log.keepState(team, ctx);
        return result;
      },
    }),
  );
  return {
    tools,
    endingTools: given.filter((tool) => tool.endsTurn).map((tool) => tool.name),
    teamPath: (ctx) => log.read(ctx).path,
    enter(input, ctx) {
      // Under `next`, the step that led here has paid.
      if (!protocol.next) log.spendTurn(ctx);
      return protocol.prepareAgentPrompt ? protocol.prepareAgentPrompt({ member, input }, log.view(ctx)) : input;
    },
    sawResults(results, ctx) {
      for (const { name, result } of results) {
        if (!result.ok && given.some((tool) => tool.name === name)) log.spendTurn(ctx);
      }
    },
    leave: (outcome, ctx) => log.addTurn({ member: member.name, ...outcome }, ctx),
  };
}
