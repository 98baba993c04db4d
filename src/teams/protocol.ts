// What a protocol is. The built-in ones use nothing else.
import type {
  AnySchema,
  Awaitable,
  Context,
  Contract,
  Failure,
  GraphBuilder,
  Node,
  Schema,
  Scope,
} from '../graph/kit.js';

/** A member, as a protocol sees it. */
export interface TeamMember extends Readonly<Pick<Scope, 'tools' | 'model' | 'params'>> {
  readonly name: string;
  readonly role?: string;
}

/** How a turn ended. With neither a result nor an error, a tool ended it. */
export interface TurnOutcome {
  readonly result?: string;
  readonly error?: Failure;
  /** The tool calls that a failed turn had made, with their results. */
  readonly callsMade?: readonly string[];
}

/** One turn of a member. */
export interface TeamTurn extends TurnOutcome {
  readonly member: string;
}

/** A team at work. */
export interface TeamView<State> {
  /** The team's rendered prompt. */
  readonly task: string;
  /** The team's role and rendered instruction. */
  readonly instructions: string;
  readonly members: readonly TeamMember[];
  /** The last eight turns of members, oldest first. */
  readonly history: readonly TeamTurn[];
  /** The notes of the steps since a member last ran. */
  readonly notes: readonly string[];
  readonly turnsLeft: number;
  /** The protocol's own. Changes are kept when `next` or a tool has returned or resolved, and must be storable. */
  state: State;
}

/** What a team does next. Anything but `finish` costs a turn. A `note` goes into the trace. */
export type TeamStep =
  /** Runs a member. Its input is the task unless one is given. */
  | { readonly member: string; readonly input?: unknown; readonly note?: string }
  /** Ends the team. Without an answer, the last result of a member is the answer. */
  | { readonly finish: true; readonly answer?: string }
  /** Runs nobody, and calls `next` again with the note in `team.notes`. */
  | { readonly note: string };

/** A tool that a protocol gives every member. An error that it throws goes back to the model, and costs a turn. */
export interface ProtocolTool<State, Args = unknown, Input extends AnySchema<Args> = Schema<Args>> {
  readonly name: string;
  readonly description: string;
  readonly input: Input;
  /** A reply that successfully calls only such tools ends the member's turn, with no result. */
  readonly endsTurn?: boolean;
  execute(args: Args, team: TeamView<State>, member: TeamMember): unknown;
}

/** How a team works together. It has either `next` or `buildGraph`. */
export interface TeamProtocol<State = undefined> {
  readonly name: string;
  /** Each visit to the team starts with a copy. */
  readonly initialState?: State;
  /** Decides each step. A member's failure does not end the team: it is the last entry of `team.history`. */
  next?(team: TeamView<State>, ctx: Context): Awaitable<TeamStep>;
  /** The keys that `next` touches. Without it, the check assumes that it may write any. */
  readonly contract?: Contract;
  /** Wires the members, from the task to the answer. Each run of a member costs a turn. */
  buildGraph?(graph: GraphBuilder<string, unknown>, members: readonly Node<unknown, unknown>[]): void;
  /** Every loop of `buildGraph` costs a turn, so its nodes need not count as iterations. */
  readonly selfBounded?: boolean;
  /** What the member's prompt reads as `#{input}`. The default is `input`, from the step or the edge. */
  prepareAgentPrompt?(turn: { member: TeamMember; input: unknown }, team: Readonly<TeamView<State>>): unknown;
  /** The tools that members get beside their own. */
  tools?(members: readonly TeamMember[]): readonly ProtocolTool<State>[];
  /** Mistakes in how the team was declared. They are reported before any run. */
  problems?(members: readonly TeamMember[]): readonly string[];
}

/** Infers the arguments of a protocol's tool from its schema. */
export function protocolTool<State, Args>(tool: ProtocolTool<State, Args, AnySchema<Args>>): ProtocolTool<State> {
  // Polder can describe the schemas that do not describe themselves.
  return tool as ProtocolTool<State, Args>;
}
