// All that a back-test really does: it asks models, and if it may, it runs tools that only read.
import { DirectCalls } from '../../app/direct-calls.js';
import type { App } from '../../app/load-app.js';
import { AgentError } from '../../core/failure.js';
import type { Json } from '../../core/json.js';
import type { RunInfo } from '../../core/tool.js';
import { addUsage, NO_USAGE, type Budget, type UsageTotal } from '../../core/usage.js';
import { usageOfReply } from '../../format/recorded-usage.js';
import type { MadeCall } from '../../format/recording.js';
import type { ActivityTool } from '../../graph/tool.js';
import type { ModelCall } from '../../interpreter/effects.js';
import { Estimates } from '../../interpreter/estimates.js';
import { inThePresent } from '../../memory/chance.js';
import type { KeptCalls } from './kept-calls.js';

/** A live call that was not made, so that its case has no result. */
export class Withheld extends Error {
  constructor(
    readonly why: 'spendCap' | 'interrupted' | 'dryRun',
    readonly call?: ModelCall | undefined,
  ) {
    super(`The call was not made (${why}).`);
  }
}

export interface LiveSettings {
  /** Answers for every model. */
  readonly standIn?: ConstructorParameters<typeof DirectCalls>[1];
  readonly budget?: Budget;
  readonly dryRun?: boolean;
  readonly signal?: AbortSignal;
  readonly kept?: KeptCalls;
}

const LIMITS = ['modelCalls', 'tokens', 'cost'] as const;

export class LiveCalls {
  spent: UsageTotal = NO_USAGE;
  /** The replies that were found kept. */
  reused = 0;
  /** A provider gave no reply. */
  hasFailed = false;
  private readonly direct: DirectCalls;
  private readonly estimates = new Estimates();
  private readonly inFlight = new Map<Promise<unknown>, Budget>();

  constructor(
    private readonly app: App,
    private readonly settings: LiveSettings,
  ) {
    // No other tool is within its reach.
    const reads = new Map([...app.tools].filter(([, { effect }]) => effect === 'read'));
    this.direct = new DirectCalls({ ...app, tools: reads }, settings.standIn);
  }

  /** Whether the cap is reached by what is spent and what these calls may spend. */
  private isCappedWith(estimates: readonly Budget[]): boolean {
    const { modelCalls, inputTokens, outputTokens, cost = 0 } = this.spent;
    const used = { modelCalls, tokens: inputTokens + outputTokens, cost };
    return LIMITS.some((limit) => {
      const cap = this.settings.budget?.[limit];
      return cap !== undefined && estimates.reduce((sum, more) => sum + (more[limit] ?? 0), used[limit]) >= cap;
    });
  }

  private refuseIfStopped(call?: ModelCall): void {
    if (this.settings.dryRun) throw new Withheld('dryRun', call);
    if (this.settings.signal?.aborted) throw new Withheld('interrupted');
  }

  private refuseUnpriced({ model }: ModelCall): void {
    const { budget, standIn } = this.settings;
    if (budget?.cost === undefined || standIn || this.app.config.prices?.[model]) return;
    throw new AgentError(
      'InvalidConfig',
      `A cap on cost needs the prices of "${model}". Add them under "prices" in polder.config.ts, or cap the tokens.`,
    );
  }

  private async ask(key: string, node: string, call: ModelCall): Promise<MadeCall> {
    const made = await this.direct.model(node, call);
    const usage = usageOfReply(made);
    if (usage) this.estimates.learn(call, usage);
    this.spent = addUsage(this.spent, { modelCalls: 1, ...usage });
    if (made.result.ok) await this.settings.kept?.keep(key, made);
    else this.hasFailed ||= made.result.error.code === 'ModelFailed';
    return made;
  }

  /** Equal keys mean the same call of the same trial. Near the cap calls go one at a time, so that only the last can pass it. */
  model(key: string, node: string, call: ModelCall): Promise<MadeCall> {
    return inThePresent(async () => {
      const kept = await this.settings.kept?.find(key);
      if (kept) {
        this.reused++;
        return kept;
      }
      while (this.inFlight.size > 0 && this.isCappedWith([...this.inFlight.values()]))
        await Promise.race(this.inFlight.keys());
      this.refuseIfStopped(call);
      this.refuseUnpriced(call);
      if (this.isCappedWith([])) throw new Withheld('spendCap');
      const asking = this.ask(key, node, call);
      const ended: Promise<unknown> = asking.catch(() => undefined).then(() => this.inFlight.delete(ended));
      this.inFlight.set(ended, this.settings.budget ? { modelCalls: 1, ...this.estimates.of(call) } : {});
      return asking;
    });
  }

  /** It is kept too: another result would make other prompts, for which nothing is kept. */
  read(key: string, tool: ActivityTool, args: Json, run: RunInfo): Promise<MadeCall> {
    return inThePresent(async () => {
      const kept = await this.settings.kept?.find(key);
      if (kept) return kept;
      this.refuseIfStopped();
      const { result } = await this.direct.read(tool, args, run, key);
      if (result.ok) await this.settings.kept?.keep(key, { result });
      return { result };
    });
  }

  /** It waits for the calls in flight, which are paid for. */
  async close(): Promise<void> {
    await Promise.all(this.inFlight.keys());
    await this.direct.close();
  }
}
