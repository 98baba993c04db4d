// One visit to a graph: its scope, and the walk from start to finish.
import { isPending } from '../core/awaitable.js';
import { blame } from '../core/blame.js';
import { failureOf, isRecoverable } from '../core/failure.js';
import { NO_USAGE } from '../core/usage.js';
import { decodeValue, encodeValue } from '../core/values.js';
import type { GraphFrame, SavedWrites } from '../format/state.js';
import type { Context } from '../graph/context.js';
import type { GraphDefinition, SubgraphOptions } from '../graph/graph.js';
import type { GraphNode } from '../graph/node.js';
import type { WiredEdge, Wiring } from '../graph/wiring.js';
import { Transcript } from '../prompt/transcript.js';
import { NodeContext } from './context.js';
import { followEdge } from './follow-edge.js';
import { aside, type Enter, type Place } from './place.js';
import { codeChanged, Suspension, type StateReader } from './saved-state.js';
import { MessageLog, toolDefinitions, type SessionMark } from './session-state.js';
import { PRIVATE_PREFIX } from './store.js';
import { Visit } from './visit.js';

function scopedPlace(options: SubgraphOptions<unknown>, visit: Visit, outer: Place): Place {
  const { log, settings } = outer.session;
  const listed = options.tools && toolDefinitions(options.tools);
  const extra = toolDefinitions(options.extraTools);
  const systemMessages = (): Transcript =>
    Transcript.empty.append(
      log.visible.messages.filter(({ role }) => role === 'system'),
      0,
    );
  const session = outer.session.nested(
    options.freshHistory ? new MessageLog(systemMessages()) : log,
    {
      model: options.model ?? settings.model,
      params: options.params ?? settings.params,
      tools: listed ?? settings.tools,
    },
    [...extra, ...(listed ?? [])],
  );
  const own = (options.locals ?? []).map(({ name }) => [name, `${PRIVATE_PREFIX}local/${visit.id}/${name}`] as const);
  const locals = own.length === 0 ? outer.locals : new Map([...outer.locals, ...own]);
  return { ...outer, session, locals, meter: { total: NO_USAGE, outer: outer.meter } };
}

const OPERATORS_FOR_NO_TEXT = ['onToolCalls', 'onToolCall', 'onFailure'];

/** Whether a node's text can go there and nowhere else. That of a router or of a draft can also go to other nodes. */
function textLeadsTo(target: GraphNode, edges: readonly WiredEdge[]): boolean {
  const forText = edges.filter(({ steps }) => !steps.some(({ operator }) => OPERATORS_FOR_NO_TEXT.includes(operator)));
  return forText.length > 0 && forText.every(({ to }) => to === target);
}

export class GraphRun {
  private readonly options: SubgraphOptions<unknown>;
  private readonly wiring: Wiring;
  private readonly place: Place;
  private entry: { session: SessionMark; storage: SavedWrites; iterations: number } | undefined;

  constructor(
    private readonly name: string,
    definition: GraphDefinition,
    private readonly visit: Visit,
    private readonly outer: Place,
    private readonly enter: Enter,
  ) {
    this.options = definition.options;
    this.wiring = definition.wiring();
    this.place = scopedPlace(this.options, visit, outer);
  }

  private context(visit = this.visit, place = this.place): Context {
    return new NodeContext(visit, place, this.enter);
  }

  /** The loop. `resumed` is the visit of a node that was suspended inside. */
  private async walk(
    first: GraphNode,
    input: unknown,
    resumed?: { visit: Visit; saved: StateReader },
  ): Promise<unknown> {
    const { start, finish, edgesFrom } = this.wiring;
    const { run, iterations } = this.place;
    const inner = aside(this.place);
    for (let node = first, value = input; ; resumed = undefined) {
      const isEnd = node === start || node === finish;
      if (!resumed) {
        if (!isEnd && run.canSuspend(this.place))
          throw this.saved(new Suspension(), node, { input: encodeValue(value, 'The value') });
        if (!this.options.selfBounded) {
          iterations.count++;
          if (iterations.count > run.allowance.maxIterations)
            await run.allowance.extendIterations(iterations.count, `${this.visit.path}/${node.name}`);
        }
      }
      if (node === finish) return value;
      const visit = resumed?.visit ?? this.visit.child(node.name);
      const edges = edgesFrom.get(node) ?? [];
      const quiet = this.options.selfBounded ? { ...inner, iterations: { count: 0 } } : inner;
      const answers = textLeadsTo(finish, edges) || node.core.annotations.audience === 'inherit';
      const place = answers ? { ...quiet, audience: this.place.audience } : quiet;
      try {
        if (!isEnd) value = this.enter(node, value, visit, place, resumed?.saved);
        if (isPending(value)) value = await value;
      } catch (thrown) {
        throw thrown instanceof Suspension ? this.saved(thrown, node, { visit: visit.save() }) : thrown;
      }
      const next =
        edges[0]?.steps.length === 0
          ? { node: edges[0].to, value }
          : followEdge(edges, value, quiet, this.context(visit, quiet));
      ({ node, value } = isPending(next) ? await next : next);
    }
  }

  private saved(suspension: Suspension, node: GraphNode, position: GraphFrame['position']): Suspension {
    const { session, iterations, meter } = this.place;
    return suspension.addFrame({
      kind: 'graph',
      name: this.name,
      node: node.name,
      position,
      session: suspension.saveSession(session.mark()),
      iterations: iterations.count,
      usage: meter.total,
      entry: this.entry && { ...this.entry, session: suspension.saveSession(this.entry.session) },
    });
  }

  private resume(saved: StateReader): Promise<unknown> {
    const { session, iterations, meter } = this.place;
    const frame = saved.takeFrame('graph', this.name);
    const node = this.wiring.nodes.find(({ name }) => name === frame.node);
    if (!node) throw codeChanged(`at the node "${frame.node}"`);
    session.restore(saved.session(frame.session, session));
    iterations.count = frame.iterations;
    meter.total = frame.usage;
    this.entry = frame.entry && { ...frame.entry, session: saved.session(frame.entry.session, this.outer.session) };
    if ('input' in frame.position) return this.walk(node, decodeValue(frame.position.input));
    return this.walk(node, undefined, {
      visit: Visit.restore(frame.position.visit, `${this.visit.path}/${node.name}`),
      saved,
    });
  }

  private async begin(input: unknown): Promise<unknown> {
    const { session, store, iterations } = this.place;
    const { selectTools, extraTools, rewindWhen } = this.options;
    if (rewindWhen)
      this.entry = { session: this.outer.session.mark(), storage: store.save(), iterations: iterations.count };
    const selected = selectTools ? toolDefinitions(await selectTools(this.context())) : session.settings.tools;
    const extra = toolDefinitions(extraTools);
    const tools = [...selected.filter(({ name }) => !extra.some((added) => added.name === name)), ...extra];
    session.settings = { ...session.settings, tools };
    return this.walk(this.wiring.start, input);
  }

  private async interruptible(work: () => Promise<unknown>): Promise<unknown> {
    const { run } = this.place;
    const { onInterrupt } = this.options;
    if (!onInterrupt) return work();
    const scope = run.effects.cancellable(work);
    const interrupt = (): void => {
      run.interrupts.delete(interrupt);
      scope.cancel();
    };
    run.interrupts.add(interrupt);
    try {
      return await scope.result;
    } catch (thrown) {
      run.throwIfCancelled();
      if (run.interrupts.has(interrupt)) throw thrown;
      return await onInterrupt(this.context());
    } finally {
      run.interrupts.delete(interrupt);
    }
  }

  async run(input: unknown, saved?: StateReader): Promise<unknown> {
    const { run, store, iterations } = this.place;
    let output: unknown;
    try {
      output = await this.interruptible(async () => (saved ? this.resume(saved) : this.begin(input)));
    } catch (thrown) {
      if (thrown instanceof Suspension) throw thrown;
      try {
        run.throwIfCancelled();
        const error: unknown = blame(thrown, this.visit.path);
        if (isRecoverable(error)) this.options.onFailure?.(failureOf(error), this.context());
        throw error;
      } finally {
        this.dropLocals();
      }
    }
    if (this.entry && this.options.rewindWhen?.(output)) {
      this.outer.session.restore(this.entry.session);
      store.rewind(this.entry.storage);
      iterations.count = this.entry.iterations;
    }
    this.dropLocals();
    return output;
  }

  private dropLocals(): void {
    for (const { name } of this.options.locals ?? []) this.place.store.forget(this.place.locals.get(name) ?? name);
  }
}
