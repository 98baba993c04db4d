// How a team takes part in its members' turns. An agent node outside a team has no seat.
import { workflowTool, type AnyNode, type AnyTool, type Context, type Scope, type ToolResult } from '../graph/kit.js';
import type { TeamMember, TeamProtocol, TurnOutcome } from './protocol.js';
import type { TeamLog } from './team-log.js';

export interface Seat {
  readonly tools: readonly AnyTool[];
  /** The names of the tools that end the turn. */
  readonly endingTools: readonly string[];
  teamPath(ctx: Context): string;
  /** Gives the member's input. */
  enter(input: unknown, ctx: Context): unknown;
  sawResults(results: readonly ToolResult[], ctx: Context): void;
  leave(ending: TurnOutcome, ctx: Context): void;
}

/** What a team needs to know of a node that can be its member. */
export interface Candidate extends Pick<Scope, 'tools' | 'model' | 'params'> {
  readonly role?: string;
  /** The same node, as a member. */
  readonly seated: (seat: Seat) => AnyNode;
}

const candidates = new WeakMap<AnyNode, Candidate>();

export function asCandidate<Member extends AnyNode>(member: Member, candidate: Candidate): Member {
  candidates.set(member, candidate);
  return member;
}

export function candidateOf(member: AnyNode): Candidate | undefined {
  return candidates.get(member);
}

/** Joins a member to its team's protocol and log. */
export function seatFor<State>(member: TeamMember, protocol: TeamProtocol<State>, log: TeamLog<State>): Seat {
  const given = protocol.tools?.(log.members) ?? [];
  const tools = given.map((tool) => {
    const { name, description, input } = tool;
    const execute = (args: unknown, ctx: Context): unknown =>
      log.withState(ctx, (team) => tool.execute(args, team, member));
    return workflowTool({ name, description, input, execute });
  });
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
    leave: (ending, ctx) => log.addTurn({ member: member.name, ...ending }, ctx),
  };
}
