import { AgentError } from '../core/failure.js';
import type { Budget, Extension, UsageTotal } from '../core/usage.js';
import type { Effects } from './effects.js';
import { anyCall, Estimates } from './estimates.js';
import { Reservations } from './reservations.js';

const DEFAULT_MAX_ITERATIONS = 50;
const UNPRICED = 'budget.cost cannot be kept, because the cost of a call';
const BUDGET_ITEMS = ['modelCalls', 'tokens', 'cost'] as const;

type BudgetItem = (typeof BUDGET_ITEMS)[number];

function spent(total: UsageTotal, item: BudgetItem): number {
  return item === 'tokens' ? total.inputTokens + total.outputTokens : (total[item] ?? 0);
}

/** The tighter of two budgets, item by item. */
export function tighterBudget(one: Budget = {}, other: Budget = {}): Budget {
  const limits = BUDGET_ITEMS.map((item) => [item, Math.min(one[item] ?? Infinity, other[item] ?? Infinity)] as const);
  return Object.fromEntries(limits.filter(([, limit]) => limit < Infinity));
}

/** A run's limits, with what `resume` has added. Before it refuses, it asks whether there is more. */
export class Allowance {
  readonly reservations: Reservations;
  readonly estimates: Estimates = new Estimates();
  private asking: Promise<void> | undefined;
  /** What running sub-agents may spend. Their usage is known only when they end. */
  private readonly shares = new Set<Budget>();
  private readonly waiting: (() => void)[] = [];

  constructor(
    private readonly effects: Effects,
    private readonly limits: { maxIterations?: number; budget: Budget },
    public extension: Extension,
    total: () => UsageTotal,
  ) {
    this.reservations = new Reservations(effects.decide, () => ({
      left: this.unshared(total()),
      subAgents: this.shares.size,
      perCall: anyCall(total()),
    }));
  }

  async refresh(limit: keyof Extension, node: string): Promise<void> {
    // Branches that reach a limit together share one question. It is withdrawn if its branch is cancelled.
    while (this.asking) {
      const answered = await this.asking.then(
        () => true,
        () => false,
      );
      if (answered) return;
    }
    this.asking = this.effects
      .extension(limit, node)
      .then((granted) => {
        this.extension = { ...this.extension, ...granted };
      })
      .finally(() => {
        this.asking = undefined;
      });
    await this.asking;
  }

  get maxIterations(): number {
    return (this.limits.maxIterations ?? DEFAULT_MAX_ITERATIONS) + (this.extension.iterations ?? 0);
  }

  /** For a count that is over the limit. */
  async extendIterations(count: number, node: string): Promise<void> {
    await this.refresh('iterations', node);
    if (count <= this.maxIterations) return;
    throw new AgentError(
      'MaxIterationsReached',
      `The run has used its ${this.maxIterations} iterations. Raise the agent's maxIterations, or look for a loop that does not end.`,
      { node },
    );
  }

  /** What is left of each item that has a limit. */
  remaining(total: UsageTotal): Budget {
    const left: Budget = {};
    for (const item of BUDGET_ITEMS) {
      const limit = this.limits.budget[item];
      if (limit !== undefined) left[item] = Math.max(0, limit + (this.extension[item] ?? 0) - spent(total, item));
    }
    return left;
  }

  /** The first item of which nothing is left. */
  exhausted(total: UsageTotal): BudgetItem | undefined {
    const left = this.remaining(total);
    return BUDGET_ITEMS.find((item) => left[item] === 0);
  }

  /** Whether something that may spend this much must wait for a sub-agent to end. A model call needs any amount. */
  isHeldUp(total: UsageTotal, needed: Budget = {}): boolean {
    if (this.shares.size === 0) return false;
    const left = this.unshared(total);
    return BUDGET_ITEMS.some((item) => {
      const free = left[item] ?? Infinity;
      return free <= 0 || free < (needed[item] ?? 0);
    });
  }

  /** What is left beside the shares of running sub-agents. */
  private unshared(total: UsageTotal): Budget {
    const left = this.remaining(total);
    for (const share of this.shares)
      for (const item of BUDGET_ITEMS) if (left[item] !== undefined) left[item] -= share[item] ?? 0;
    return left;
  }

  nextRelease(): Promise<void> {
    return new Promise((resolve) => this.waiting.push(resolve));
  }

  /** Sets a sub-agent's share aside, until the function that it returns is called. */
  hold(share: Budget): () => void {
    this.shares.add(share);
    return () => {
      this.shares.delete(share);
      for (const wake of this.waiting.splice(0)) wake();
      this.reservations.admitWaiting();
    };
  }

  refusal(total: UsageTotal, item: BudgetItem): AgentError {
    const limit = (this.limits.budget[item] ?? 0) + (this.extension[item] ?? 0);
    return new AgentError(
      'BudgetExceeded',
      `The run has used ${spent(total, item)} of its budget.${item} of ${limit}. Raise the agent's budget, or resume the run with more.`,
    );
  }

  /** The error for a call of unknown cost, under a budget of cost. */
  static unpriced(model: string): AgentError {
    return new AgentError(
      'BudgetExceeded',
      `${UNPRICED} to ${model} is unknown. Give the model's prices in polder.config.ts.`,
    );
  }

  /** Whether a sub-agent's failure is that, and the budget is this run's. */
  lacksPrices({ message }: AgentError): boolean {
    return this.limitsCost && message.startsWith(UNPRICED);
  }

  /** The items of which a call's use is known only when it ends. */
  room(total: UsageTotal): Budget | undefined {
    const { tokens, cost } = this.remaining(total);
    return tokens === undefined && cost === undefined ? undefined : { tokens, cost };
  }

  get limitsCost(): boolean {
    return this.limits.budget.cost !== undefined;
  }
}
