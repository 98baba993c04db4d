import { AgentError } from '../../graph/kit.js';
import type { TeamMember, TeamProtocol, TeamStep, TeamView } from '../protocol.js';
import { unknownMember } from '../routing.js';
import { assign, supervise } from './supervisor.js';
import { assignment, section } from './wording.js';

/** What a market may spend, in a unit of your choice. */
export interface MarketOptions {
  /** For one visit to the team. It is never exceeded. */
  budget: number;
  /** What one turn of each member costs, by name. A failed turn is paid for too. */
  prices: Readonly<Record<string, number>>;
}

interface Spending {
  spent: number;
  hired: string[];
  failed: string[];
}

/** Without this, three turns at 0.1 would not fit in a budget of 0.3. */
const rounded = (amount: number): number => Number(amount.toFixed(9));

const isAmount = (amount: unknown): boolean => typeof amount === 'number' && amount >= 0 && amount < Infinity;

function* problemsOf({ budget, prices }: MarketOptions, members: readonly TeamMember[]): Iterable<string> {
  if (!isAmount(budget)) yield `Its market's budget is ${budget}. Use a number from 0.`;
  for (const { name } of members) {
    if (!isAmount(prices[name])) yield `Its market has no price for "${name}". Give a number from 0 in prices.`;
  }
  for (const name of Object.keys(prices)) {
    const unknown = unknownMember(name, members);
    if (unknown !== undefined) yield `Its market has a price for nobody. ${unknown}`;
  }
}

/** Hierarchical, with a price on each member's turn. An assignment that the budget cannot pay for is refused. */
export function market(options: MarketOptions): TeamProtocol<unknown> {
  const { budget, prices } = options;
  const priceOf = (member: string): number => prices[member] ?? 0;
  const leftIn = ({ spent }: Spending): number => rounded(budget - spent);

  function hire({ state, members }: TeamView<Spending>, member: string, message: string): TeamStep {
    const [price, left] = [priceOf(member), leftIn(state)];
    if (members.every(({ name }) => priceOf(name) > left)) {
      throw new AgentError(
        'NoMemberAvailable',
        `The task is not done, and the ${left} left of the market's budget of ${budget} pays for no member. Raise the budget.`,
      );
    }
    if (price > left) return { note: `Your assignment was refused: ${member} costs ${price}, and ${left} is left.` };
    state.spent += price;
    state.hired.push(member);
    return { ...assign(member, message), note: `Paid ${price}, and ${leftIn(state)} is left.` };
  }

  const protocol: TeamProtocol<Spending> = {
    name: 'market',
    initialState: { spent: 0, hired: [], failed: [] },
    contract: {},
    problems: (members) => [...problemsOf(options, members)],
    next(team, ctx) {
      const { state, members, history, notes } = team;
      const last = history.at(-1);
      if (last?.error && notes.length === 0) state.failed.push(last.member);
      const offers = members.map(({ name }) => {
        const times = (names: string[]): number => names.filter((other) => other === name).length;
        return `${name}: ${priceOf(name)} a turn. Turns so far: ${times(state.hired)}, failed: ${times(state.failed)}.`;
      });
      return supervise(team, ctx, {
        rules: 'Each assignment costs its price. Choose the cheapest member that can do the work well.',
        situation: section(`Prices, with ${leftIn(state)} left to spend`, offers),
        onAssign: (member, message) => hire(team, member, message),
      });
    },
    prepareAgentPrompt: ({ input }, team) => assignment(input, team),
  };
  return protocol;
}
