// Unlike branches, shared edges, literals and judges: what is inferred, and what must not compile.
import { kept, llmAsAJudge, node, parallel, strategy, user } from 'polder';
import type { CriticResult, Edge, Failure, Node, Result, Source, UserMessage } from 'polder';
import type { ResumeManyOptions } from 'polder/client';
import type { BacktestOptions } from 'polder/testing';
import { expectTypeOf } from 'vitest';

const size = node('size', (text: string) => text.length);
const words = node('words', (text: string) => text.split(' '));
const isZero = node('isZero', (count: number) => count === 0);

const unlike = parallel('unlike', [size, words]);
expectTypeOf(unlike.collect()).toEqualTypeOf<Node<string, [number, string[]]>>();
expectTypeOf(unlike.firstSuccess()).toEqualTypeOf<Node<string, number | string[]>>();
expectTypeOf(parallel('tried', [size.attempt(), words.attempt()]).collect()).toEqualTypeOf<
  Node<string, [Result<number>, Result<string[]>]>
>();
expectTypeOf(
  parallel('inline', [node('a', (text: string) => ({ a: text })), node('b', () => ({ b: 1 }))]).collect(),
).toEqualTypeOf<Node<string, [{ a: string }, { b: number }]>>();
const byId = node('byId', ({ id }: { id: string }) => id);
const byAge = node('byAge', ({ age }: { age: number }) => age);
expectTypeOf(parallel('both', [byId, byAge]).collect()).toEqualTypeOf<
  Node<{ id: string } & { age: number }, [string, number]>
>();
// @ts-expect-error there are two branches
unlike.collect().transform((outputs) => outputs[2]);
// @ts-expect-error the first output is the number
unlike.collect().transform(([first]) => first.join());
// @ts-expect-error a branch is a node
parallel('loose', [size, (text: string) => text]);

strategy<string, string>('sharedEdges', ({ nodeStart, nodeFinish, edge }) => {
  // @ts-expect-error no input fits both branches
  edge(nodeStart).forwardTo(parallel('clash', [size, isZero]).collect());

  const apologize = node('apologize', ({ message }: Failure) => message);
  const [a, b, c] = [size.attempt(), words.attempt(), isZero.attempt()];
  edge([a, b, c]).onFailure().forwardTo(apologize);
  for (const step of [a, b, c]) edge(step).onFailure().forwardTo(apologize);
  for (const draft of [edge(a), edge(b)]) draft.onFailure().forwardTo(apologize);
  const orApologize = (step: Source<Result<unknown>>): void => edge(step).onFailure().forwardTo(apologize);
  [a, b, c].forEach(orApologize);
  const generic = <T>(step: Node<never, Result<T>>): void => edge(step).onFailure().forwardTo(apologize);
  [a, b, c].forEach((step) => generic<unknown>(step));

  expectTypeOf(edge([a, b]).onFailure()).toEqualTypeOf<Edge<Failure>>();
  expectTypeOf(edge([a, b]).onSuccessful()).toEqualTypeOf<Edge<number | string[]>>();
  edge([a, b]).onSuccessful((value) => expectTypeOf(value).toEqualTypeOf<number | string[]>());
  // @ts-expect-error `size` was not attempted
  edge([a, size]).onFailure();
  // @ts-expect-error the same, in a loop
  for (const step of [b, size]) edge(step).onFailure();
  // @ts-expect-error the target must take every output
  edge([a, b]).onSuccessful().forwardTo(isZero);
  // @ts-expect-error the finish is no source
  edge([a, nodeFinish]);
});

type Decision = { kind: 'pay'; amount: number; notes: string[] } | { kind: 'hold'; why: { code: 'late' | 'odd' } };

strategy<string, Decision>('literals', ({ nodeStart, nodeFinish, edge }) => {
  const from = edge(nodeStart);
  expectTypeOf(from.transformed(() => ({ kind: 'a', count: 0, notes: ['x'] }))).toEqualTypeOf<
    Edge<{ kind: 'a'; count: number; notes: string[] }>
  >();
  from.transformed(() => ({ kind: 'pay', amount: 1, notes: [] })).forwardTo(nodeFinish);
  from
    .transformed(async () => ({ kind: 'hold', why: { code: await Promise.resolve('odd' as const) } }))
    .forwardTo(nodeFinish);
  from
    .transformed((text) => (text ? { kind: 'pay', amount: 1, notes: [text] } : { kind: 'hold', why: { code: 'late' } }))
    .label('decided')
    .forwardTo(nodeFinish);
  from.transformed(() => 'yes').forwardTo(node('answer', (answer: 'yes' | 'no') => answer));
  from.transformed((value) => ({ ok: true, value })).forwardTo(node('result', (result: Result<string>) => result));
  from.transformed((text) => [{ role: 'user', text }]).forwardTo(node('messages', (said: UserMessage[]) => said));

  const misspelt = from.transformed(() => ({ kind: 'pya', amount: 1, notes: [] }));
  // @ts-expect-error there is no such kind
  misspelt.forwardTo(nodeFinish);
  const anyText = from.transformed((kind) => ({ kind, amount: 1, notes: [] }));
  // @ts-expect-error any text is not a kind
  anyText.forwardTo(nodeFinish);
});

const judge = llmAsAJudge('judge', { task: (draft: { text: string }) => `Is "${draft.text}" polite?` });
expectTypeOf(judge).toEqualTypeOf<Node<{ text: string }, CriticResult<{ text: string }>>>();
// @ts-expect-error the judge takes a draft
strategy<string, unknown>('judged', ({ nodeStart, edge }) => edge(nodeStart).forwardTo(judge));
// @ts-expect-error the task gets the judge's input
llmAsAJudge<number>('judge', { task: (text: string) => text });

expectTypeOf(kept(user('Hi'))).toEqualTypeOf<UserMessage>();
// @ts-expect-error only a message can be kept
kept('Hi');

// These options come from interfaces that are not exported, so api/ would not show the loss of one.
expectTypeOf<'concurrency' | 'signal' | 'onProgress'>().toExtend<keyof ResumeManyOptions>();
expectTypeOf<
  | 'model'
  | 'set'
  | 'liveReads'
  | 'resample'
  | 'trials'
  | 'scorers'
  | 'margin'
  | 'baseline'
  | 'budget'
  | 'dryRun'
  | 'concurrency'
  | 'signal'
  | 'onProgress'
>().toExtend<keyof BacktestOptions>();
