// Forms that compiled against release 1, and must go on compiling.
import { llmAsAJudge, node, parallel, strategy } from 'polder';
import type {
  Agent,
  AgentOptions,
  Branches,
  CriticResult,
  Edge,
  GraphBuilder,
  JudgeOptions,
  LLMSession,
  Node,
  ProtocolTool,
  Result,
  Schema,
  Source,
  Target,
  ToolOptions,
  WorkflowToolOptions,
} from 'polder';
import type { AgentClient, JournalEvent, PlannedCall, Run, RunEvent, RunOptions, SendOptions } from 'polder/client';
import type { InMemoryOptions } from 'polder/testing';
import { expectTypeOf } from 'vitest';

const size = node('size', (text: string) => text.length);
const upper = node('upper', (text: string) => text.toUpperCase());

expectTypeOf(parallel('like', [size, size])).toEqualTypeOf<Branches<string, number>>();
expectTypeOf(parallel('like', [size, size]).collect()).toEqualTypeOf<Node<string, number[]>>();
expectTypeOf(parallel<string, number | string>('explicit', [size, upper]).collect()).toEqualTypeOf<
  Node<string, (number | string)[]>
>();
expectTypeOf<ReturnType<typeof parallel<string, number>>>().toEqualTypeOf<Branches<string, number>>();
export const assigned: Branches<string, number | string> = parallel('assigned', [size, upper]);
export const all = <In, Out>(nodes: Node<In, Out>[]): Node<In, Out[]> => parallel('all', nodes).collect();
parallel('mutated', [size, size])
  .collect()
  .transform((sizes) => {
    sizes.push(1);
    sizes[5] = 2;
    sizes.length = 0;
    return sizes.sort();
  });

export function passOn<T>({ edge }: GraphBuilder<T, T>, from: Source<{ input: T }>, to: Target<T>): void {
  edge(from)
    .transformed(({ input }) => input)
    .forwardTo(to);
}

export function succeeded<V, From extends Source<Result<V>>>(graph: GraphBuilder<V, V>, from: From): Edge<V> {
  return graph.edge(from).onSuccessful();
}

export function labelled<In, Out>(graph: GraphBuilder<In, Out>): GraphBuilder<In, Out> {
  return { ...graph, edge: (source) => graph.edge(source).label('mine') };
}

strategy<string, string>('edges', ({ nodeStart, edge }) => {
  const plain: <T>(source: Source<T>) => Edge<T> = edge;
  expectTypeOf(plain(size)).toEqualTypeOf<Edge<number>>();
  expectTypeOf(edge<number | string>(size)).toEqualTypeOf<Edge<number | string>>();
  expectTypeOf([size, size].map(edge)).toEqualTypeOf<Edge<number>[]>();
  expectTypeOf(edge(size.attempt()).onSuccessful<number>()).toEqualTypeOf<Edge<number>>();

  const from = edge(nodeStart);
  expectTypeOf(from.transformed<{ kind: string }>(() => ({ kind: 'a' }))).toEqualTypeOf<Edge<{ kind: string }>>();
  expectTypeOf(from.transformed<unknown>(() => 1)).toEqualTypeOf<Edge<unknown>>();
  expectTypeOf(from.transformed((text): unknown => text)).toEqualTypeOf<Edge<unknown>>();
  expectTypeOf(from.transformed((): void => undefined)).toEqualTypeOf<Edge<void>>();
  expectTypeOf(from.transformed(() => null)).toEqualTypeOf<Edge<null>>();
  expectTypeOf(from.transformed(() => 0)).toEqualTypeOf<Edge<number>>();
  expectTypeOf(from.transformed((text) => Promise.resolve(new Date(text)))).toEqualTypeOf<Edge<Date>>();
  expectTypeOf(from.transformed((text) => `${text}!`)).toExtend<Edge<string>>();
  expectTypeOf(from.transformed((text) => ({ text: `${text}!` }))).toExtend<Edge<{ text: string }>>();

  const wide: Edge<{ kind: string; tags: string[] }> = from.transformed(() => ({ kind: 'a', tags: ['x'] }));
  wide.transformed((value) => (value.kind = 'b'));
  from
    .transformed(() => ({ kind: 'a', done: false, tags: ['x'] }))
    .forwardTo(node('mutate', (value: { kind: string; done: boolean; tags: string[] }) => (value.kind = 'b')));
  from
    .transformed((text) => ({ text, count: 0, tags: ['x'] }))
    .transformed((value) => {
      value.text += '!';
      value.count += 1;
      value.tags.push('y');
      return value;
    });
  from.transformed(() => ['x']).transformed((tags) => tags.push('y'));
});

const options: JudgeOptions = { task: 'Polite?' };
expectTypeOf(options.task).toEqualTypeOf<string>();
expectTypeOf(llmAsAJudge('judge', options)).toEqualTypeOf<Node<unknown, CriticResult<unknown>>>();
expectTypeOf(llmAsAJudge<number>('judge', options)).toEqualTypeOf<Node<number, CriticResult<number>>>();
export const judge: Node<string, CriticResult<string>> = llmAsAJudge('judge', { task: 'Polite?' });

export const marks: Record<PlannedCall['kind'], string> = { model: 'M', tool: 'T', request: 'R' };

export function start<In, Out>(
  client: AgentClient,
  agent: Agent<In, Out>,
  input: In,
  given?: RunOptions,
): Promise<Run<Out>> {
  return client.start<In, Out>(agent, input, given);
}

export function send<In, Out>(
  client: AgentClient,
  agent: Agent<In, Out>,
  given: SendOptions<In>,
): Promise<{ run: Run<Out> }> {
  return client.send<In, Out>(agent, 'Hello.', given);
}

expectTypeOf<SendOptions<string>>().toExtend<RunOptions>();
export const inMemory: InMemoryOptions = {};

export const inputOf = (tool: ProtocolTool<number, string>): Schema<string> => tool.input;
export const ofAgent = (given: AgentOptions<Date, string>): Schema<Date, string> => given.input;
export const ofTool = (given: ToolOptions<Date, string>): Schema<Date, string> => given.input;
export const ofWorkflowTool = (given: WorkflowToolOptions<Date, string, void>): Schema<Date, string> => given.input;
// A program's own session, as in a test of a compression strategy, has release 1's members alone.
expectTypeOf<'mayRecover'>().not.toExtend<keyof LLMSession>();

// A switch over these is exhaustive, so neither may grow.
expectTypeOf<RunEvent['type']>().toEqualTypeOf<
  | 'node'
  | 'caught'
  | 'model'
  | 'textDelta'
  | 'restart'
  | 'tool'
  | 'subAgent'
  | 'request'
  | 'answered'
  | 'listening'
  | 'message'
  | 'reply'
  | 'unread'
  | 'custom'
  | 'trace'
  | 'resumed'
  | 'end'
>();
expectTypeOf<JournalEvent['type']>().toEqualTypeOf<
  | 'node'
  | 'skipped'
  | 'caught'
  | 'child'
  | 'asked'
  | 'answered'
  | 'unread'
  | 'listening'
  | 'message'
  | 'reply'
  | 'custom'
  | 'trace'
>();
export const journalOf = async (run: Run<unknown>): Promise<JournalEvent[]> => (await run.status()).journal;
