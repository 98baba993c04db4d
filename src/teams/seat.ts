// How a team takes part in its members' turns. An agent node outside a team has no seat.
import type { Failure } from '../core/failure.js';
import type { Context } from '../graph/context.js';
import type { Scope } from '../graph/graph.js';
import type { AnyNode } from '../graph/node.js';
import type { AnyTool } from '../graph/tool.js';
import type { ToolResult } from '../prompt/messages.js';

/** How a turn ended. With neither a result nor an error, a tool ended it. */
export interface TurnOutcome {
  readonly result?: string;
  readonly error?: Failure;
  /** The tool calls that a failed turn had made, with their results. */
  readonly callsMade?: readonly string[];
}

export interface Seat {
  readonly tools: readonly AnyTool[];
  /** The names of the tools that end the turn. */
  readonly endingTools: readonly string[];
  teamPath(ctx: Context): string;
  /** Gives the member's input. */
  enter(input: unknown, ctx: Context): unknown;
  sawResults(results: readonly ToolResult[], ctx: Context): void;
  leave(outcome: TurnOutcome, ctx: Context): void;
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
