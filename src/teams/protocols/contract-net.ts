import { AgentError, parallel, type Context, type Node, type Result } from '../../graph/kit.js';
import { flag, objectOf, text } from '../../library/shapes.js';
import { agentNode } from '../agent-node.js';
import type { TeamMember, TeamProtocol, TeamStep, TeamView } from '../protocol.js';
import { assign, supervise } from './supervisor.js';
import { assignment, field, paragraphs, section } from './wording.js';

interface Bid {
  bid: boolean;
  plan: string;
}

interface Tender {
  job: string;
  plans: { member: string; plan: string }[];
  /** Rounds of bidding since the last award. */
  rounds: number;
}

const MAX_ROUNDS = 2;

/** The member's role and model without its tools, keys or session: a bid does no work. */
function bidder({ name, role, model, params, tools = [] }: TeamMember): Node<string, Result<Bid>> {
  const abilities = tools.map((tool) => `${tool.name}: ${tool.description}`);
  return agentNode(name, {
    role,
    model,
    params,
    prompt: (call: string) =>
      paragraphs('Bid for this job if it suits you. Do not do it yet.', call, section('Your tools', abilities)),
    output: objectOf<Bid>({
      bid: field(flag, 'False to decline.'),
      plan: field(text, 'How you would do the job, and why you suit it.', ''),
    }),
  }).attempt();
}

async function callForBids(team: TeamView<Tender>, message: string, ctx: Context): Promise<TeamStep> {
  const { members, state, task } = team;
  if (state.rounds === MAX_ROUNDS) {
    if (state.plans.length > 0) return { note: `Bidding is closed after ${MAX_ROUNDS} rounds. Assign a bidder.` };
    throw new AgentError(
      'NoMemberAvailable',
      `No member bid in ${MAX_ROUNDS} rounds. Add a member whose role suits the task, or read the bids in the trace.`,
    );
  }
  const job = message.trim() || task;
  const call = paragraphs(section('Team task', task), section('Job', job === task ? '' : job));
  const replies = await ctx.run(parallel('bidding', members.map(bidder)).collect(), call);
  const plans = members.flatMap(({ name }, index) => {
    const reply = replies[index];
    return reply?.ok && reply.value.bid ? [{ member: name, plan: reply.value.plan }] : [];
  });
  team.state = { job, plans, rounds: state.rounds + 1 };
  return { note: `Bidding round ${team.state.rounds}: ${plans.length} of ${members.length} members bid.` };
}

function award(team: TeamView<Tender>, member: string, message: string, ctx: Context): TeamStep | Promise<TeamStep> {
  const { job, plans } = team.state;
  if (plans.length === 0) return callForBids(team, message, ctx);
  const winner = plans.find((plan) => plan.member === member);
  if (!winner) return { note: `Your assignment was refused: ${member} did not bid. Assign a bidder.` };
  team.state.rounds = 0;
  return assign(member, paragraphs(job === team.task ? '' : job, message, `Your plan: ${winner.plan}`));
}

/** A supervisor calls for bids, each member's own model bids or declines, and only a bidder gets the job. */
export function contractNet(): TeamProtocol<unknown> {
  const protocol: TeamProtocol<Tender> = {
    name: 'contractNet',
    initialState: { job: '', plans: [], rounds: 0 },
    contract: {},
    next(team, ctx) {
      // Bids are for one job. They stand while it fails, so that another bidder can take it.
      const justDone = team.notes.length === 0 && !team.history.at(-1)?.error;
      if (justDone) team.state = { job: '', plans: [], rounds: 0 };
      const bids = team.state.plans.map(({ member, plan }) => `${member}: ${plan}`);
      return supervise(team, ctx, {
        rules: '"call_for_bids" asks every member to bid, with the job as the message. Only a bidder can be assigned.',
        situation: paragraphs(section('Job on offer', team.state.job), section('Bids', bids)),
        actions: { call_for_bids: (message) => callForBids(team, message, ctx) },
        onAssign: (member, message) => award(team, member, message, ctx),
      });
    },
    prepareAgentPrompt: ({ input }, team) => assignment(input, team),
  };
  return protocol;
}
