import { authorLines } from '../core/blame.js';
import { hashJson } from '../core/hash.js';
import type { Json } from '../core/json.js';
import { addUsage, NO_USAGE, type Budget, type Extension, type RunUsage, type UsageTotal } from '../core/usage.js';
import type { InnerAudience, Owner } from '../format/calls.js';
import { isWithin } from '../format/ids.js';
import type { TraceRecord } from '../format/journal.js';
import type { Inheritance } from '../format/ledger.js';
import { MAX_TRACE_RECORDS } from '../format/limits.js';
import type { StartValues } from '../format/workflow.js';
import type { AgentDefinition } from '../graph/agent-definition.js';
import type { ModelId } from '../prompt/messages.js';
import { Allowance, tighterBudget } from './allowance.js';
import type { CallSite, Effects } from './effects.js';
import { Ledger } from './ledger/ledger.js';
import type { Meter, Place } from './place.js';
import type { Store } from './store.js';
import { Turns } from './turns.js';
import type { Visit } from './visit.js';

export interface RunSettings {
  /** Makes call keys differ between executions, and agree within one across resets. */
  readonly scope: string;
  /** The id of the run as a whole. */
  readonly runId: string;
  readonly start?: StartValues;
  /** For a sub-agent, the caller as its parent has parsed it. */
  readonly parentsCaller?: Json;
  /** The format in which the segment began. See `FLAG.format2`. */
  readonly format: number;
  readonly ledger?: Inheritance;
  /** Overrides every model. */
  readonly model?: ModelId;
  /** For an agent that names none. */
  readonly defaultModel?: ModelId;
  /** What the parent has left. */
  readonly budget?: Budget;
  readonly extension?: Extension;
}

function addTo(totals: Record<string, UsageTotal>, name: string, more: Partial<UsageTotal>): void {
  totals[name] = addUsage((Object.hasOwn(totals, name) ? totals[name] : undefined) ?? NO_USAGE, more);
}

/** What belongs to the whole run, and is shared by every branch. */
export class Run {
  readonly allowance: Allowance;
  readonly ledger: Ledger;
  readonly turns: Turns;
  readonly active: Set<Visit> = new Set();
  /** How to stop each graph that a client may interrupt now. */
  readonly interrupts: Set<() => void> = new Set();
  readonly eventTurns: Map<string, number> = new Map();
  agentInput: Json = null;
  caller: Json | undefined;
  /** The outermost, once the run has it. */
  store: Store | undefined;
  usage: RunUsage = { total: NO_USAGE, byModel: {}, byNode: {} };
  trace: TraceRecord[] = [];
  lastMessageId: string | undefined;
  /** The visit whose code last had its turn. */
  computing: Visit | undefined;
  /** A node has been entered since the restore. Without that, suspending could loop. */
  moved = false;
  /** The outermost open saga, from when the run suspends until it has entered that saga again. */
  carriedSaga: Visit | undefined;
  /** That of its latest migration. */
  migrationSeed: string | undefined;

  constructor(
    readonly agent: AgentDefinition,
    readonly effects: Effects,
    readonly settings: RunSettings,
  ) {
    this.ledger = new Ledger(effects, settings.ledger);
    this.turns = new Turns(this.ledger.book, settings.ledger?.barred);
    const budget = tighterBudget(agent.budget, settings.budget);
    this.allowance = new Allowance(
      effects,
      { maxIterations: agent.maxIterations, budget },
      settings.extension ?? {},
      () => this.usage.total,
    );
  }

  get owner(): Owner {
    return { runId: this.settings.runId, caller: this.caller, labels: this.settings.start?.labels };
  }

  /**
   * The key counts equal inputs within the visit, not all calls: chains that run side by side in one
   * node may take their ordinals in another order after a reset.
   */
  site(visit: Visit, id: string, input: unknown, audience?: InnerAudience): CallSite {
    const inputHash = hashJson(input);
    return {
      id,
      node: visit.path,
      key: hashJson([this.settings.scope, visit.id, inputHash, visit.count(`:${inputHash}`)]),
      ...(audience && { audience }),
    };
  }

  /**
   * The id of a request to a person. It names what was asked, because a reset re-applies old answers. And it names
   * the run, because a webhook may deliver yesterday's approval again to a new run under the same workflow id.
   * After a migration it names that too, since another call may now stand where one was that keeps its id.
   */
  requestId(callId: string, subject: unknown): string {
    const { format, scope } = this.settings;
    const named = format >= 2 ? [scope, subject] : subject;
    return `${callId}@${hashJson(this.migrationSeed ? [this.migrationSeed, named] : named).slice(0, 16)}`;
  }

  throwIfCancelled(): void {
    const cancellation = this.effects.cancellation();
    if (cancellation) throw cancellation;
  }

  /** Whether there was anything to interrupt. */
  interrupt(): boolean {
    const stops = [...this.interrupts];
    for (const stop of stops) stop();
    return stops.length > 0;
  }

  /** Whether the run would suspend here if no call were in flight. */
  shouldSuspend(place: Place): boolean {
    return place.portable && this.moved && this.effects.wantsToSuspend() && place.session.isPortable();
  }

  canSuspend(place: Place): boolean {
    return this.shouldSuspend(place) && this.effects.isIdle();
  }

  private innermost(): Visit[] {
    const outer = new Set([...this.active].map(({ id }) => id.slice(0, id.lastIndexOf('/') + 1)));
    return [...this.active].filter(({ id }) => !outer.has(`${id}/`));
  }

  /** The paths of the innermost nodes that are running. */
  position(): string[] {
    return [...new Set(this.innermost().map((visit) => visit.path))];
  }

  /** Each of those, with the author's lines that made its latest call. */
  stacks(): string[] {
    const stackOf = ({ path, lastCall }: Visit): string =>
      [`Node ${path}`, ...authorLines(lastCall?.stack ?? '')].join('\n');
    return [...new Set(this.innermost().map(stackOf))];
  }

  /** The path of the node whose code is running. Between two nodes, that of their graph. */
  computingAt(): string {
    const around = [...this.active].filter(({ id }) => isWithin(this.computing?.id ?? '', id));
    return around.at(-1)?.path ?? this.position()[0] ?? this.agent.strategy.name;
  }

  spend(meter: Meter, node: string, model: string, more: Partial<UsageTotal>): void {
    addTo(this.usage.byModel, model, more);
    this.spendAt(meter, node, more);
  }

  /** Takes over what was used elsewhere, as by a sub-agent. */
  absorb(meter: Meter, { byModel, byNode }: RunUsage): void {
    for (const [model, total] of Object.entries(byModel)) addTo(this.usage.byModel, model, total);
    for (const [path, total] of Object.entries(byNode)) this.spendAt(meter, path, total);
  }

  private spendAt(innermost: Meter, node: string, more: Partial<UsageTotal>): void {
    addTo(this.usage.byNode, node, more);
    this.usage.total = addUsage(this.usage.total, more);
    for (let meter: Meter | undefined = innermost; meter; meter = meter.outer)
      meter.total = addUsage(meter.total, more);
  }

  record(record: TraceRecord): void {
    this.trace.push(record);
    if (this.trace.length > MAX_TRACE_RECORDS) this.trace.shift();
  }
}
