import { AgentError, annotate, createStorageKey, system, toolResults, unwrap } from '../graph/kit.js';
import type {
  AssistantMessage,
  Context,
  Contract,
  Failure,
  Node,
  AnySchema,
  Scope,
  StorageKey,
  ToolCall,
  ToolResult,
} from '../graph/kit.js';
import { requestAnswer, requestInLoop } from '../library/recovery/request-answer.js';
import { jsonSchemaOf } from '../library/shapes.js';
import { toJsonText } from '../library/wording.js';
import type { AgentSession } from './agent-session.js';
import { asCandidate, type Seat } from './seat.js';
import { part, Turn, type Briefing, type PromptFunction, type TurnOptions } from './turn.js';

/** How an agent node is declared. It is offered its own `tools` and no others. */
export interface AgentNodeOptions
  extends Pick<Scope, 'tools' | 'model' | 'params'>, Pick<Contract, 'reads' | 'optionalReads'> {
  /** Begins the system message, and tells a team what this member is for. */
  role?: string;
  /** A template, as `prompt` is: `#{key}`, `#{key:field.path}`, `#{input}`, `#{agentInput}`. */
  instruction?: string;
  prompt: string;
  /** Holds the failure after a failed turn, and nothing after a successful one. */
  errorKey?: StorageKey<Failure>;
  /** Replies that the model may take to reach an answer. The default is 16. */
  maxTurns?: number;
  /** Shows it the session's earlier prompts and answers, and adds its own. */
  session?: AgentSession;
  /** Run the calls of one reply at once. */
  parallelTools?: boolean;
  /** Whether a browser is shown its text and its calls. By default a team's members are not. */
  audience?: 'user' | 'server';
  /** The keys that its workflow tools touch. Without it, the check assumes that they may write any. */
  toolContract?: Omit<Contract, 'writes'>;
}

/** An agent node whose prompt a function writes. */
export interface AgentNodeFunctionOptions<In> extends Omit<AgentNodeOptions, 'prompt'> {
  prompt: PromptFunction<In>;
}

type Options = Omit<AgentNodeOptions, 'prompt'> & TurnOptions;

const DEFAULT_MAX_TURNS = 16;

const replies = createStorageKey<number>('polder.agent.replies');

function brief({ instructions, history, prompt }: Briefing, { llm }: Context, format?: string): void {
  const text = [instructions, format].filter(Boolean).join('\n\n');
  llm.rewritePrompt(() => [...(text ? [system(text)] : []), ...history, prompt]);
}

/** The node after it only stores the reply. */
function answering<In, Out>(ask: Node<In, Out>): Node<In, Out> {
  return annotate(ask, { audience: 'inherit' });
}

function singleRequest(turn: Turn, { model, params, output }: Options): Node<unknown, unknown> {
  return turn.graph({ tools: [], model, params, selfBounded: true }, [], ({ nodeStart, nodeFinish, chain }) => {
    const ask = part(
      'ask',
      async (_: unknown, { llm }) =>
        output ? unwrap(await llm.requestLLMStructured(output)) : (await requestAnswer(llm)).text,
      {},
    );
    const answer = turn.closing('answer', (value: unknown) => value);
    chain(nodeStart, turn.opening('prepare', brief), answering(ask), answer, nodeFinish);
  });
}

function toolLoop(turn: Turn, options: Options, seat?: Seat): Node<unknown, unknown> {
  const { model, params, output, maxTurns = DEFAULT_MAX_TURNS, tools = [], toolContract } = options;
  const endsTurn = ({ name }: { name: string }): boolean => seat?.endingTools.includes(name) ?? false;
  const outOfTurns = (): AgentError =>
    new AgentError(
      'TurnLimitReached',
      `The model still calls tools after ${maxTurns} turns. Raise the agent node's maxTurns, or narrow its task.`,
    );

  async function request(results: readonly ToolResult[], { llm, storage }: Context): Promise<AssistantMessage> {
    const number = (storage.get(replies) ?? 0) + 1;
    if (number > maxTurns) throw outOfTurns();
    storage.set(replies, number);
    if (results.length > 0) llm.appendPrompt(toolResults(results));
    const reply = await requestInLoop(llm, { followsCalls: results.length > 0, isStructured: output && true });
    // A call in the last reply would run, a payment too, and no turn would be left to tell of it.
    if (number === maxTurns && !reply.toolCalls.every(endsTurn)) throw outOfTurns();
    return reply;
  }

  async function execute(calls: readonly ToolCall[], ctx: Context): Promise<readonly ToolResult[]> {
    const results = await ctx.executeTools(calls, { parallel: options.parallelTools });
    seat?.sawResults(results, ctx);
    return results;
  }

  const clashes = tools
    .filter((own) => seat?.tools.some(({ name }) => name === own.name))
    .map(({ name }) => `Its tool "${name}" has the name of one that its team gives it. Rename it.`);
  const scope = { tools, extraTools: seat?.tools, model, params, selfBounded: true, locals: [replies] };

  return turn.graph(scope, clashes, ({ nodeStart, nodeFinish, edge, chain }) => {
    const prepare = turn.opening('prepare', (briefing, ctx): readonly ToolResult[] => {
      // Not every provider takes tools and a response format in one request.
      const schema = output && toJsonText(jsonSchemaOf(output));
      brief(briefing, ctx, schema && `Your final reply is JSON that fits this schema, and nothing else:\n${schema}`);
      return [];
    });
    const ask = output ? part('ask', request, {}) : answering(part('ask', request, {}));
    const act = annotate(part('act', execute, toolContract ?? {}), { passesContextTo: toolContract ? [] : tools });
    const answer = turn.closing('answer', async (reply: AssistantMessage, { llm }) =>
      output ? unwrap(await llm.parseStructured(reply, output)) : reply.text,
    );

    chain(nodeStart, prepare, ask);
    edge(ask).onToolCalls().forwardTo(act);
    chain(ask, answer, nodeFinish);
    if (seat?.endingTools.length) {
      const leave = turn.leaving();
      edge(act)
        .onCondition((results) => results.every((call) => call.result.ok && endsTurn(call)))
        .label(seat.endingTools.join(', '))
        .forwardTo(leave);
      chain(leave, nodeFinish);
    }
    chain(act, ask);
  });
}

function build(name: string, options: Options, seat?: Seat): Node<unknown, unknown> {
  const turn = new Turn(name, options, seat);
  return options.tools?.length || seat?.tools.length ? toolLoop(turn, options, seat) : singleRequest(turn, options);
}

/**
 * A model with a role, its own tools and a stated prompt source. It sees what its templates and
 * `reads` name, and nothing of the graph's conversation. A failure writes `errorKey`, removes
 * `outputKey` and still fails: route it with `attempt()`.
 */
export function agentNode<Out>(
  name: string,
  options: AgentNodeOptions & { output: AnySchema<Out>; outputKey?: StorageKey<NoInfer<Out>> },
): Node<unknown, Out>;
/** An agent node whose output is the text of its answer. */
export function agentNode(
  name: string,
  options: AgentNodeOptions & { output?: never; outputKey?: StorageKey<string> },
): Node<unknown, string>;
/** An agent node whose prompt a function writes, and whose output fits a schema. */
export function agentNode<In, Out>(
  name: string,
  options: AgentNodeFunctionOptions<In> & { output: AnySchema<Out>; outputKey?: StorageKey<NoInfer<Out>> },
): Node<In, Out>;
/** An agent node whose prompt a function writes, and whose output is text. */
export function agentNode<In>(
  name: string,
  options: AgentNodeFunctionOptions<In> & { output?: never; outputKey?: StorageKey<string> },
): Node<In, string>;
export function agentNode(name: string, options: Options): Node<unknown, unknown> {
  const { role, tools, model, params } = options;
  return asCandidate(build(name, options), {
    role,
    tools,
    model,
    params,
    seated: (seat) => build(name, options, seat),
  });
}
