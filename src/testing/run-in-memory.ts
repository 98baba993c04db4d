import { randomUUID } from 'node:crypto';
import { formatDuration, optionalMilliseconds } from '../core/duration.js';
import { AgentError, failureOf } from '../core/failure.js';
import type { RunUsage } from '../core/usage.js';
import { decodeValue, encodePayload } from '../core/values.js';
import { pathOfVisit } from '../format/ids.js';
import type { JournalEvent, TraceRecord } from '../format/journal.js';
import type { RunState } from '../format/state.js';
import { agentDefinition, type Agent, type AgentDefinition } from '../graph/agent-definition.js';
import { blame } from '../interpreter/blame.js';
import type { Effects } from '../interpreter/effects.js';
import { createRun, runAgent, type RunStart } from '../interpreter/run-agent.js';
import type { Run, RunSettings } from '../interpreter/run.js';
import { restoreTranscripts } from '../interpreter/saved-state.js';
import type { Store } from '../interpreter/store.js';
import { memoryEffects, type InMemoryOptions } from './memory-effects.js';
import { MemoryScheduler } from './memory-scheduler.js';

/** What a run in memory did. */
export interface InMemoryRun<Out> {
  output: Out;
  /** The path of each node entered inside the strategy, in order. Start and finish nodes are left out. */
  path: readonly string[];
  /** The final storage, by key name. */
  storage: Record<string, unknown>;
  usage: RunUsage;
  trace: readonly TraceRecord[];
  /** What `ctx.reply` said. */
  replies: readonly string[];
  /** What `ctx.emit` sent. */
  emitted: readonly { name: string; data: unknown }[];
}

/** One agent's run, through any number of suspensions. */
class Execution {
  readonly journal: JournalEvent[] = [];
  run: Run;

  constructor(
    private readonly agent: AgentDefinition,
    private readonly settings: RunSettings,
    private readonly options: InMemoryOptions,
    private readonly scheduler: MemoryScheduler,
  ) {
    const effects = memoryEffects(
      options,
      scheduler,
      (event) => this.journal.push(event),
      (...call) => this.callAgent(...call),
    );
    this.run = createRun(agent, effects, settings);
  }

  private async callAgent(
    ...[{ key }, { agent, input, budget }]: Parameters<Effects['callAgent']>
  ): ReturnType<Effects['callAgent']> {
    const child = new Execution(
      agent,
      { ...this.settings, scope: key, budget },
      { ...this.options, messages: [] },
      this.scheduler,
    );
    try {
      return { result: { ok: true, value: (await child.complete(input)).output }, usage: child.run.usage };
    } catch (error) {
      this.run.throwIfCancelled();
      return { result: { ok: false, error: failureOf(blame(error)) }, usage: child.run.usage };
    }
  }

  private async work(input: unknown): Promise<{ output: unknown; store: Store }> {
    for (let start: RunStart = { input: decodeValue(input) }; ;) {
      const end = await runAgent(this.run, start);
      if ('output' in end) return { ...end, output: decodeValue(encodePayload(end.output, "The agent's output")) };
      const state = JSON.parse(JSON.stringify(end.state)) as RunState;
      start = { state, transcripts: restoreTranscripts(state.links) };
      this.run = createRun(this.agent, this.run.effects, this.settings);
    }
  }

  async complete(input: unknown): Promise<{ output: unknown; store: Store }> {
    const timeoutMs = optionalMilliseconds(this.agent.timeout, "The agent's timeout");
    const working = this.scheduler.cancellable(() => this.work(input));
    let timedOut: AgentError | undefined;
    const timer = this.scheduler.cancellable(async () => {
      if (timeoutMs === undefined) return;
      await this.scheduler.sleep(timeoutMs);
      timedOut = new AgentError('TimedOut', `The run did not end within ${formatDuration(timeoutMs)}.`, {
        node: this.run.position()[0],
      });
      working.cancel();
    });
    timer.result.catch(() => undefined);
    try {
      return await working.result;
    } catch (error) {
      throw timedOut ?? error;
    } finally {
      timer.cancel();
    }
  }
}

/** The same interpreter, with no server: for unit tests only. Sleeps take no time. It rejects with an `AgentError`. */
export async function runInMemory<In, Out>(
  agent: Agent<In, Out>,
  input: NoInfer<In>,
  options: InMemoryOptions = {},
): Promise<InMemoryRun<Out>> {
  const definition = agentDefinition(agent);
  const execution = new Execution(
    { model: 'scripted/model', ...definition },
    { scope: randomUUID() },
    options,
    new MemoryScheduler(),
  );
  const { output, store } = await execution.complete(encodePayload(input, "The agent's input"));
  const { journal, run } = execution;
  const visited = journal.flatMap((event) => (event.type === 'node' ? [pathOfVisit(event.visit)] : []));
  return {
    output: output as Out,
    path: definition.strategy.core.definition.kind === 'graph' ? visited.slice(1) : visited,
    storage: Object.fromEntries(Object.entries(store.shared()).map(([name, stored]) => [name, decodeValue(stored)])),
    usage: run.usage,
    trace: run.trace,
    replies: journal.flatMap((event) => (event.type === 'reply' ? [event.text] : [])),
    emitted: journal.flatMap((event) =>
      event.type === 'custom' ? [{ name: event.name, data: decodeValue(event.data) }] : [],
    ),
  };
}
