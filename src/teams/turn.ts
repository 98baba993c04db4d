// What an agent node and a team have in common: a prompt source, two keys and a record in the trace.
import { annotate, assistant, createStorageKey, node, shorten, subgraph, toText, user } from '../graph/kit.js';
import type {
  AnyKey,
  Awaitable,
  Context,
  Contract,
  Failure,
  GraphBuilder,
  Message,
  Node,
  Placeholder,
  AnySchema,
  StorageKey,
  SubgraphOptions,
  UserMessage,
} from '../graph/kit.js';
import { countProblems } from '../library/shapes.js';
import { resultText, toJsonText } from '../library/wording.js';
import { recall, remember, type AgentSession } from './agent-session.js';
import type { TurnOutcome } from './protocol.js';
import type { Seat } from './seat.js';
import { keysOf, placeholderProblems, placeholdersOf, render } from './template.js';

/** Writes a prompt. It may read only the keys in `reads` and `optionalReads`, and its text is not a template. */
export type PromptFunction<In> = (input: In, ctx: Context) => Awaitable<string | UserMessage>;

export interface TurnOptions extends Pick<Contract, 'reads' | 'optionalReads'> {
  role?: string;
  instruction?: string;
  prompt: string | PromptFunction<never>;
  output?: AnySchema;
  outputKey?: AnyKey;
  errorKey?: StorageKey<Failure>;
  session?: AgentSession;
  maxTurns?: number;
  audience?: 'user' | 'server';
}

/** What a turn begins with. */
export interface Briefing {
  /** The role and the rendered instruction. */
  instructions: string;
  history: readonly Message[];
  prompt: UserMessage;
}

const MAX_CALL_TEXT = 300;

const startedAt = createStorageKey<number>('polder.turn.startedAt');
const asked = createStorageKey<UserMessage>('polder.turn.prompt');

const listed = <T>(item: T | undefined): T[] => (item === undefined ? [] : [item]);

/** A node that checks and tables report as the agent node or team around it. */
export function part<In, Out>(
  name: string,
  run: (input: In, ctx: Context) => Awaitable<Out>,
  contract: Contract | undefined,
): Node<In, Out> {
  return annotate(node(name, run, contract), { part: true });
}

function callsMade({ llm }: Context): string[] {
  const calls = llm.prompt.flatMap((message) => (message.role === 'assistant' ? message.toolCalls : []));
  const sent = llm.prompt.flatMap((message) => (message.role === 'tool' ? message.results : []));
  const results = new Map([...sent, ...llm.pendingResults].map((result) => [result.callId, result]));
  const brief = (text: string): string => shorten(text, MAX_CALL_TEXT);
  return calls.flatMap(({ id, name, args }) =>
    listed(results.get(id)).map(
      ({ result }) => `${name}(${brief(toJsonText(args))}) gave ${brief(resultText(result))}`,
    ),
  );
}

export class Turn {
  private readonly placeholders: readonly Placeholder[];
  private readonly promptSource: string;

  constructor(
    private readonly name: string,
    private readonly options: TurnOptions,
    private readonly seat: Seat | undefined,
  ) {
    const { instruction, prompt } = options;
    this.placeholders = [instruction, prompt].flatMap((text) => (typeof text === 'string' ? placeholdersOf(text) : []));
    this.promptSource = typeof prompt === 'function' ? `function ${prompt.name}`.trim() : prompt;
  }

  private *problems(): Iterable<string> {
    const { prompt, outputKey, errorKey, maxTurns, session } = this.options;
    if (typeof prompt !== 'function' && (typeof prompt !== 'string' || prompt.trim() === '')) {
      yield `It has no prompt, and an edge hands a model nothing. Give it a template, such as '#{input}', or a function.`;
    }
    yield* placeholderProblems(this.placeholders);
    for (const [option, key] of Object.entries({ outputKey, errorKey, session })) {
      if (key === undefined || typeof key?.name === 'string') continue;
      yield `Its ${option} is not a key. Make one with ${option === 'session' ? 'agentSession' : 'createStorageKey'}(name).`;
    }
    if (outputKey?.name !== undefined && outputKey.name === errorKey?.name) {
      yield `Its outputKey and its errorKey are both "${outputKey.name}". Give failures a key of their own.`;
    }
    if (maxTurns !== undefined) yield* countProblems('Its maxTurns', maxTurns);
  }

  private async brief(given: unknown, ctx: Context): Promise<Briefing> {
    const { role, instruction = '', prompt: source, session } = this.options;
    ctx.storage.set(startedAt, ctx.now());
    const input = this.seat ? this.seat.enter(given, ctx) : given;
    const written = typeof source === 'string' ? render(source, input, ctx) : await source(input as never, ctx);
    const prompt = typeof written === 'string' ? user(written, ctx.takeAttachments()) : written;
    if (session) ctx.storage.set(asked, prompt);
    const instructions = [role, render(instruction, input, ctx)].filter(Boolean).join('\n\n');
    return { instructions, history: session ? recall(session, ctx.storage) : [], prompt };
  }

  private end(ending: TurnOutcome, ctx: Context, path: string): void {
    const now = ctx.now();
    const since = ctx.storage.get(startedAt) ?? now;
    ctx.record({
      node: path,
      agent: this.name,
      kind: 'turn',
      team: this.seat?.teamPath(ctx),
      promptSource: this.promptSource,
      result: ending.result,
      error: ending.error,
      startedAt: since,
      durationMs: now - since,
      usage: ctx.graphUsage,
    });
    this.seat?.leave(ending, ctx);
  }

  private succeed(result: string | undefined, ctx: Context): void {
    if (this.options.errorKey) ctx.storage.remove(this.options.errorKey);
    this.end({ result }, ctx, enclosingPath(ctx));
  }

  private fail(error: Failure, ctx: Context): void {
    const { outputKey, errorKey } = this.options;
    if (outputKey) ctx.storage.remove(outputKey as StorageKey<unknown>);
    if (errorKey) ctx.storage.set(errorKey, error);
    this.end({ error, callsMade: callsMade(ctx) }, ctx, ctx.path);
  }

  /** The first node. It renders the prompt, and hands it to `begin`. */
  opening<Out>(name: string, begin: (briefing: Briefing, ctx: Context) => Out): Node<unknown, Out> {
    const open = async (input: unknown, ctx: Context): Promise<Out> => begin(await this.brief(input, ctx), ctx);
    const { reads = [], optionalReads = [], session } = this.options;
    const required = [...keysOf(this.placeholders), ...reads];
    const contract = { reads: required, optionalReads: [...optionalReads, ...listed(session)] };
    return annotate(part(name, open, contract), { placeholders: this.placeholders });
  }

  /** The last node. It stores what `conclude` makes of its input. */
  closing<In, Out>(name: string, conclude: (input: In, ctx: Context) => Awaitable<Out>): Node<In, Out> {
    const { outputKey, errorKey, session } = this.options;
    const close = async (input: In, ctx: Context): Promise<Out> => {
      const output = await conclude(input, ctx);
      const text = toText(output);
      if (outputKey) ctx.storage.set(outputKey as StorageKey<unknown>, output);
      if (session) remember(session, ctx.storage, [ctx.storage.getValue(asked), assistant(text)]);
      this.succeed(text, ctx);
      return output;
    };
    return part(name, close, { writes: listed(outputKey), optionalWrites: listed(session), removes: listed(errorKey) });
  }

  /** The last node of a turn that a tool ended. There is no answer, so `outputKey` is left as it was. */
  leaving(): Node<unknown, void> {
    const leave = (_: unknown, ctx: Context): void => this.succeed(undefined, ctx);
    return part('leave', leave, { removes: listed(this.options.errorKey) });
  }

  graph<Out>(
    scope: SubgraphOptions<Out>,
    problems: readonly string[],
    build: (graph: GraphBuilder<unknown, Out>) => void,
  ): Node<unknown, Out> {
    const { output, outputKey, errorKey, audience } = this.options;
    const options: SubgraphOptions<Out> = {
      ...scope,
      freshHistory: true,
      locals: [startedAt, asked, ...(scope.locals ?? [])],
      onFailure: (failure, ctx) => this.fail(failure, ctx),
    };
    return annotate(subgraph<unknown, Out>(this.name, options, build), {
      composite: true,
      audience,
      promptSource: this.promptSource,
      output,
      outputKey,
      errorKey,
      problems: [...this.problems(), ...problems],
    });
  }
}

/** The path of the graph that a part is in. Parts have no slash in their names. */
export function enclosingPath({ path }: Context): string {
  return path.slice(0, path.lastIndexOf('/'));
}
