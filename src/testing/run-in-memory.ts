import { randomUUID } from 'node:crypto';
import { loadConfig } from '../app/load-app.js';
import { blame } from '../core/blame.js';
import { failureOf } from '../core/failure.js';
import type { LedgerEntry } from '../core/tool.js';
import type { RunUsage } from '../core/usage.js';
import { decodeValue, encodePayload } from '../core/values.js';
import { pathOfVisit } from '../format/ids.js';
import type { JournalEvent, TraceRecord } from '../format/journal.js';
import { publicEntry } from '../format/ledger.js';
import { FORMAT } from '../format/names.js';
import type { RunState } from '../format/state.js';
import { agentDefinition, type Agent, type AgentDefinition } from '../graph/agent-definition.js';
import type { ChildCall, Effects } from '../interpreter/effects.js';
import { checkChildInput, firstDeadline, storedOutput, withinLimits } from '../interpreter/lifecycle.js';
import { runAgent, type RunStart } from '../interpreter/run-agent.js';
import { Run, type RunSettings } from '../interpreter/run.js';
import { restoreTranscripts } from '../interpreter/saved-state.js';
import type { Store } from '../interpreter/store.js';
import { memoryParentLink } from '../memory/stage.js';
import type { ModelGateway } from '../models/gateway.js';
import type { ModelsConfig } from '../models/models-config.js';
import { withHarmlessRejections } from '../memory/harmless-rejections.js';
import { memoryEffects, type InMemoryOptions, type MemoryLedger, type MemoryWorld } from './memory-effects.js';
import { MemoryScheduler } from '../memory/scheduler.js';
import { withPrices } from './scripted-model.js';
import { newWorkflowId } from '../client/agent-client.js';
import { startValues } from '../client/run-options.js';
import { memoryFiles } from '../files/memory-files.js';
import { withFiles } from '../files/with-files.js';
import { runInfoOf } from '../format/calls.js';
import { publication } from '../format/mailbox.js';

/** What a run in memory did. */
export interface InMemoryRun<Out> {
  output: Out;
  /** The path of each node entered inside the strategy, in order. Start and finish nodes are left out. */
  path: readonly string[];
  /** The final storage, by key name. */
  storage: Record<string, unknown>;
  usage: RunUsage;
  trace: readonly TraceRecord[];
  /** The calls of `idempotent` and `once` tools, as `ctx.ledger` has them at the end. */
  ledger: readonly LedgerEntry[];
  /** What `ctx.reply` said. */
  replies: readonly string[];
  /** What `ctx.emit` sent. */
  emitted: readonly { name: string; data: unknown }[];
}

/** One agent's run, through any number of suspensions. */
class MemoryRun {
  readonly journal: JournalEvent[] = [];
  /** Each suspension makes a new one, as continue-as-new does. */
  run: Run;

  constructor(
    private readonly agent: AgentDefinition,
    private readonly settings: RunSettings,
    private readonly options: MemoryWorld,
    private readonly scheduler: MemoryScheduler,
    private readonly ledger: MemoryLedger,
  ) {
    const model = pricedWhenNeeded(options, () => this.run.allowance.limitsCost);
    const effects = memoryEffects(
      { ...options, model: model && withFiles(model, options.files) },
      () => runInfoOf(this.run.owner),
      scheduler,
      (event) => this.journal.push(event),
      (_site, call) => this.callAgent(call),
      ledger,
    );
    this.run = new Run(agent, effects, settings);
  }

  private async callAgent(call: ChildCall): ReturnType<Effects['callAgent']> {
    const { agent, input, scope, budget, ledger, caller, account, used } = call;
    const checked = checkChildInput(call);
    if (!checked.ok) return checked;
    const start = { caller: this.settings.start?.caller, labels: this.settings.start?.labels };
    const settings = { ...this.settings, scope, budget, ledger, start, parentsCaller: caller };
    const child = new MemoryRun(agent, settings, { ...this.options, messages: [] }, this.scheduler, {
      ...this.ledger,
      parent: memoryParentLink(account),
    });
    try {
      // As on Temporal, a cancel waits until the sub-agent has ended.
      const { output } = await this.scheduler.awaited(() => child.complete(input), false);
      return { ok: true, value: output };
    } catch (error) {
      this.run.throwIfCancelled();
      return { ok: false, error: failureOf(blame(error)) };
    } finally {
      used(child.run.usage);
      const { book } = child.run.ledger;
      account.close({ entries: book.all(), complete: book.isComplete });
    }
  }

  async complete(input: unknown): Promise<{ output: unknown; store: Store }> {
    const deadline = firstDeadline(this.run);
    let start: RunStart = { input: decodeValue(input) };
    for (;;) {
      const { run } = this;
      const segment = this.scheduler.cancellable(() =>
        withinLimits(run, deadline, () => runAgent(run, start)).finally(() => this.scheduler.afterCleanUps()),
      );
      // As on Temporal, the end of a segment ends its timers.
      const reached = await segment.result.finally(() => segment.cancel());
      if ('output' in reached) return { ...reached, output: decodeValue(storedOutput(reached.output)) };
      const state = JSON.parse(JSON.stringify(reached.state)) as RunState;
      start = { state, transcripts: restoreTranscripts(state.links) };
      this.run = new Run(this.agent, run.effects, this.settings);
    }
  }
}

/** The configuration is an app's own code, and may need secrets. So it is not run for a test that has no use for it. */
function pricedWhenNeeded({ model, app }: InMemoryOptions, limitsCost: () => boolean): ModelGateway | undefined {
  if (!model) return undefined;
  let config: Promise<ModelsConfig> | undefined;
  return {
    async complete(request, attempt) {
      if (app === undefined && !limitsCost()) return model.complete(request, attempt);
      config ??= loadConfig(app ?? '.');
      return withPrices(model, (await config).prices).complete(request, attempt);
    },
  };
}

/** The same interpreter, with no server: for unit tests only. Sleeps take no time. It rejects with an `AgentError`. */
export async function runInMemory<In, Out>(
  agent: Agent<In, Out>,
  input: NoInfer<In>,
  options: InMemoryOptions = {},
): Promise<InMemoryRun<Out>> {
  const definition = agentDefinition(agent);
  const runId = options.id ?? newWorkflowId(definition.name);
  const start = startValues(options);
  const settings: RunSettings = { scope: randomUUID(), runId, start, format: FORMAT, defaultModel: 'scripted/model' };
  const mail = (options.events ?? []).map(({ topic, value, key = runId }, index) => {
    const name = typeof topic === 'string' ? topic : topic.name;
    return { topic: name, key, ...publication(name, `event-${index + 1}`, value) };
  });
  const world: MemoryWorld = { ...options, files: options.files ?? memoryFiles(), mail, mistakes: [] };
  const scheduler = new MemoryScheduler();
  const root = new MemoryRun(definition, settings, world, scheduler, { tools: new Map() });
  const { output, store } = await withHarmlessRejections(
    () => scheduler.isCurrent,
    () => root.complete(encodePayload(input, "The agent's input")),
  ).finally(() => {
    if (world.mistakes[0]) throw world.mistakes[0];
  });
  const { journal, run } = root;
  const visited = journal.flatMap((event) => (event.type === 'node' ? [pathOfVisit(event.visit)] : []));
  return {
    output: output as Out,
    path: definition.strategy.core.definition.kind === 'graph' ? visited.slice(1) : visited,
    storage: Object.fromEntries(Object.entries(store.shared()).map(([name, stored]) => [name, decodeValue(stored)])),
    usage: run.usage,
    trace: run.trace,
    ledger: run.ledger.book.all().map(publicEntry),
    replies: journal.flatMap((event) => (event.type === 'reply' ? [event.text] : [])),
    emitted: journal.flatMap((event) =>
      event.type === 'custom' ? [{ name: event.name, data: decodeValue(event.data) }] : [],
    ),
  };
}
