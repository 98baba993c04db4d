import { publish, waitFor } from './outside-events.js';
import { addAttachments, takeAttachments } from './start-values.js';
import { optionalMilliseconds, toMilliseconds, type Duration } from '../core/duration.js';
import { AgentError, unwrap, type Result } from '../core/failure.js';
import { identityOf, validateNow, type Schema } from '../core/schema.js';
import { preview, shorten, withinSize } from '../core/text.js';
import type { LedgerEntry } from '../core/tool.js';
import type { RunUsage, UsageTotal } from '../core/usage.js';
import { copyValue, decodeValue, encodePayload, encodeValue } from '../core/values.js';
import type { TraceRecord } from '../format/journal.js';
import { publicEntry } from '../format/ledger.js';
import { MAX_MESSAGE_BYTES, MAX_TRACE_TEXT } from '../format/limits.js';
import type {
  Context,
  ExecuteToolsOptions,
  NodeState,
  QuestionOptions,
  Storage,
  ToolCallOptions,
} from '../graph/context.js';
import type { LLMSession } from '../graph/llm-session.js';
import { structureOf, type Node } from '../graph/node.js';
import { toolDefinition, type Tool } from '../graph/tool.js';
import type { ToolCall, ToolResult } from '../prompt/messages.js';
import { answerers } from './decisions.js';
import type { CallSite } from './effects.js';
import { handOver } from './hand-over.js';
import { forkPlace, type Enter, type Place } from './place.js';
import { Session } from './session.js';
import { StorageView } from './storage.js';
import { PRIVATE_PREFIX } from './store.js';
import { ToolCaller } from './tool-calls.js';
import type { Visit } from './visit.js';
import type { Topic } from '../graph/topic.js';

function withinLimit<T>(value: T, what: string): T {
  return unwrap(withinSize(value, MAX_MESSAGE_BYTES, what, 'Send a summary or a link.'));
}

/** A value that has been through its own schema is not parsed again, which a schema that transforms would refuse. */
function typed<T>(value: unknown, own: Schema | undefined, wanted: Schema<T>, what: string): T {
  if (wanted === own) return value as T;
  return unwrap(
    validateNow(wanted, value, 'InvalidInput', `${what} does not fit the schema that this node reads it with`),
  );
}

/** A visit's view of its place. Methods are bound as they are read, so that nodes can destructure them. */
export class NodeContext implements Context {
  private storageView: Storage | undefined;
  private session: LLMSession | undefined;

  constructor(
    private readonly visit: Visit,
    private readonly place: Place,
    private readonly enter: Enter,
  ) {}

  private site(input: unknown, id: string = this.visit.nextCallId()): CallSite {
    this.place.run.throwIfCancelled();
    return this.place.run.site(this.visit, id, input);
  }

  private startable<Args extends unknown[], T>(start: (...args: Args) => Promise<T>): (...args: Args) => Promise<T> {
    return (...args) => handOver(start(...args), this.visit, this.place.run);
  }

  private toolCaller(): ToolCaller {
    return new ToolCaller(this.visit, this.place, (place) => new NodeContext(this.visit, place, this.enter));
  }

  get agentInput(): unknown {
    return decodeValue(this.place.run.agentInput);
  }

  get runId(): string {
    return this.place.run.settings.runId;
  }

  get caller(): unknown {
    return decodeValue(this.place.run.caller);
  }

  get labels(): Context['labels'] {
    return { ...this.place.run.owner.labels };
  }

  get agentInputAs(): Context['agentInputAs'] {
    return (schema) => typed(this.agentInput, this.place.run.agent.input, schema, "The agent's input");
  }

  get callerAs(): Context['callerAs'] {
    return (schema) => typed(this.caller, this.place.run.agent.caller, schema, 'The caller');
  }

  get takeAttachments(): Context['takeAttachments'] {
    return () => takeAttachments(this.place.store);
  }

  get storage(): Storage {
    this.storageView ??= new StorageView(this.place);
    return this.storageView;
  }

  get llm(): LLMSession {
    this.session ??= new Session(this.visit, this.place);
    return this.session;
  }

  get path(): string {
    return this.visit.path;
  }

  get usage(): RunUsage {
    return copyValue(this.place.run.usage, 'Usage');
  }

  get graphUsage(): UsageTotal {
    return { ...this.place.meter.total };
  }

  get trace(): readonly TraceRecord[] {
    return copyValue(this.place.run.trace, 'The trace');
  }

  get ledger(): readonly LedgerEntry[] {
    return this.place.run.ledger.book.all().map(publicEntry);
  }

  get answeredBy(): Context['answeredBy'] {
    return (result) => answerers.get(result);
  }

  get shielded(): Context['shielded'] {
    return this.startable(async <T>(work: (ctx: Context) => Promise<T>) => {
      const place: Place = { ...this.place, iterations: { count: 0 }, shielded: true };
      return place.run.effects.shielded(async () => work(new NodeContext(this.visit, place, this.enter)));
    });
  }

  get run(): Context['run'] {
    return this.startable(async <In, Out>(node: Node<In, Out>, input: In) => {
      const inner = structureOf(node);
      // As in a branch, a graph counts on from here, and leaves the caller's count alone.
      const place = { ...this.place, iterations: { ...this.place.iterations }, portable: false };
      const copy = copyValue(input, `The input of "${inner.name}"`);
      return (await this.enter(inner, copy, this.visit.child(inner.name), place)) as Out;
    });
  }

  get callTool(): Context['callTool'] {
    return this.startable(
      async <Args, Out>(tool: Tool<Args, Out>, args: Args, options: ToolCallOptions = {}) =>
        (await this.toolCaller().call(toolDefinition(tool), args, options)) as Result<Out>,
    );
  }

  get executeTools(): Context['executeTools'] {
    return this.startable((calls: readonly ToolCall[], options: ExecuteToolsOptions = {}): Promise<ToolResult[]> =>
      this.toolCaller().executeAll(calls, options),
    );
  }

  get askHuman(): Context['askHuman'] {
    return this.startable(
      async ({ question, answer, timeout, assignee, data: given }: QuestionOptions & { answer?: Schema }) => {
        const what = "The question's data";
        const data = given === undefined ? undefined : withinLimit(encodePayload(given, what), what);
        if (assignee !== undefined && typeof assignee !== 'string')
          throw new AgentError('InvalidInput', `The question's assignee must be text, and is ${preview(assignee)}.`);
        const asked: unknown[] = ['ask', withinLimit(question, 'The question'), answer && identityOf(answer)];
        // An answer is about what was shown.
        if (data !== undefined) asked.push(data);
        const site = this.site(asked, this.place.run.requestId(this.visit.nextCallId(), asked));
        const timeoutMs = optionalMilliseconds(timeout, "The question's timeout");
        const { result, by } = await this.place.run.effects.ask(site, { question, answer, timeoutMs, assignee, data });
        answerers.set(result, by);
        return result as Result<never>;
      },
    );
  }

  get nextMessage(): Context['nextMessage'] {
    return this.startable(async ({ timeout }: { timeout?: Duration } = {}) => {
      const { run, iterations } = this.place;
      const taken = await run.effects.nextMessage(
        this.site('message'),
        optionalMilliseconds(timeout, "The message's timeout"),
      );
      if (!taken.ok) return taken;
      run.lastMessageId = taken.value.id;
      run.effects.journal({ type: 'message', visit: this.visit.id, messageId: taken.value.id });
      iterations.count = 0;
      run.turns.begin(taken.value.turn, this.visit, this.place);
      addAttachments(this.place.store, taken.value.attachments);
      return { ok: true as const, value: taken.value.text };
    });
  }

  get waitFor(): Context['waitFor'] {
    return this.startable(<T>(topic: Topic<T>, options: { key?: string; timeout?: Duration } = {}) =>
      waitFor(topic, options, this.visit, this.place),
    );
  }

  get publish(): Context['publish'] {
    return this.startable((topic: Topic<unknown>, value: unknown, { key }: { key?: string } = {}) =>
      publish(topic, value, key, this.visit, this.place),
    );
  }

  get reply(): Context['reply'] {
    return (text) => {
      const { effects, lastMessageId } = this.place.run;
      effects.journal({
        type: 'reply',
        visit: this.visit.id,
        text: withinLimit(text, 'The reply'),
        messageId: lastMessageId,
      });
    };
  }

  get sleep(): Context['sleep'] {
    return this.startable(async (duration: Duration) =>
      this.place.run.effects.sleep(this.site('sleep'), toMilliseconds(duration, 'The time to sleep')),
    );
  }

  get now(): Context['now'] {
    return () => this.place.run.effects.now();
  }

  get emit(): Context['emit'] {
    return (name, data) => {
      const what = `The event "${name}"`;
      this.place.run.effects.journal({
        type: 'custom',
        visit: this.visit.id,
        name,
        data: withinLimit(encodePayload(data, what), what),
      });
    };
  }

  get record(): Context['record'] {
    return ({ result, promptSource, error, ...rest }: Omit<TraceRecord, 'node'>) => {
      const brief = (text?: string): string | undefined => text && shorten(text, MAX_TRACE_TEXT);
      const full = {
        node: this.visit.path,
        ...rest,
        promptSource: brief(promptSource),
        result: brief(result),
        error: error && { ...error, message: brief(error.message) },
      };
      const record = encodePayload(full, 'A trace record') as unknown as TraceRecord;
      this.place.run.record(record);
      this.place.run.effects.journal({ type: 'trace', visit: this.visit.id, record });
    };
  }

  get state(): Context['state'] {
    return <T>(initial: T): NodeState<T> => {
      const { store } = this.place;
      const name = `${PRIVATE_PREFIX}state/${this.visit.path}`;
      const first = encodeValue(initial, "The node's state");
      return {
        get: () => decodeValue(store.get(name) === undefined ? first : store.get(name)) as T,
        set: (value) => store.put(name, encodeValue(value, "The node's state")),
      };
    };
  }

  get fork(): Context['fork'] {
    return () => new NodeContext(this.visit, { ...forkPlace(this.place), audience: 'server' }, this.enter);
  }
}
