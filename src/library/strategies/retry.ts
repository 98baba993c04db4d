import { AgentError, createStorageKey, node, strategy, subgraph, user } from '../../graph/kit.js';
import type { Awaitable, Context, GraphBuilder, Node, Scope } from '../../graph/kit.js';
import { checkCount } from '../shapes.js';
import { preview } from '../wording.js';

/** Whether an output will do. `feedback` is told to the model before the next attempt. A `CriticResult` is one. */
export type ConditionResult = boolean | { successful: boolean; feedback?: string };

/** Settings of a retrying subgraph. */
export interface RetryOptions<Out> extends Scope {
  /** Runs on a throwaway fork of the context. */
  condition: (output: Out, ctx: Context) => Awaitable<ConditionResult>;
  /** Attempts in all, as in Koog. */
  maxRetries: number;
  /** Appended once as user text, before the first attempt. */
  conditionDescription?: string;
}

/** The last attempt of a retrying subgraph. */
export interface RetryResult<Out> {
  output: Out;
  success: boolean;
  /** Attempts made, from 1. */
  retryCount: number;
  /** What the condition said of the last. */
  feedback?: string;
}

/** What is retried: a node, or the wiring of a graph. */
export type RetryAction<In, Out> = Node<In, Out> | ((graph: GraphBuilder<In, Out>) => void);

const firstInput = createStorageKey<unknown>('retry.input');
const attemptNumber = createStorageKey<number>('retry.attempt');

function nodeCheck<Out>(condition: RetryOptions<Out>['condition']): Node<Out, RetryResult<Out>> {
  return node('retryCondition', async (output: Out, ctx) => {
    const found = await condition(output, ctx.fork());
    const { successful, feedback } = typeof found === 'object' ? found : { successful: found, feedback: '' };
    const result = { output, success: successful, retryCount: ctx.storage.getValue(attemptNumber) };
    return feedback ? { ...result, feedback } : result;
  });
}

/**
 * Runs the action until its output meets the condition. Each retry starts from the same input, prompt
 * and storage, plus the feedback so far. What tools did is not undone, and a failure is not retried.
 */
export function subgraphWithRetry<In, Out>(
  name: string,
  { condition, maxRetries, conditionDescription, ...scope }: RetryOptions<NoInfer<Out>>,
  action: RetryAction<In, Out>,
): Node<In, RetryResult<Out>> {
  checkCount(`The maxRetries of "${name}"`, maxRetries);
  const willRetry = ({ success, retryCount }: RetryResult<Out>): boolean => !success && retryCount < maxRetries;

  const prepare = node(
    'prepare',
    (input: In, { llm, storage }) => {
      storage.set(firstInput, input);
      storage.set(attemptNumber, 1);
      if (conditionDescription) llm.appendPrompt(user(conditionDescription));
      return input;
    },
    {},
  );
  const attempt = subgraph<In, RetryResult<Out>>(
    'attempt',
    { rewindWhen: willRetry },
    ({ nodeStart, nodeFinish, edge }) => {
      const act = typeof action === 'function' ? strategy('action', action) : action;
      const check = nodeCheck(condition);
      edge(nodeStart).forwardTo(act);
      edge(act).forwardTo(check);
      edge(check).forwardTo(nodeFinish);
    },
  );
  const retry = node(
    'retry',
    ({ retryCount, feedback }: RetryResult<Out>, { llm, storage }) => {
      storage.set(attemptNumber, retryCount + 1);
      if (feedback) llm.appendPrompt(user(feedback));
      return storage.getValue(firstInput) as In;
    },
    {},
  );

  const options = { ...scope, locals: [firstInput, attemptNumber], selfBounded: true };
  return subgraph<In, RetryResult<Out>>(name, options, ({ nodeStart, nodeFinish, edge }) => {
    edge(nodeStart).forwardTo(prepare);
    edge(prepare).forwardTo(attempt);
    edge(attempt).onCondition(willRetry).forwardTo(retry);
    edge(attempt).forwardTo(nodeFinish);
    edge(retry).forwardTo(attempt);
  });
}

/** `subgraphWithRetry`, with the bare output. Unless `strict` is false, it fails with `InvalidOutput` when no attempt will do. */
export function subgraphWithRetrySimple<In, Out>(
  name: string,
  { strict = true, ...options }: RetryOptions<NoInfer<Out>> & { strict?: boolean },
  action: RetryAction<In, Out>,
): Node<In, Out> {
  return subgraphWithRetry(name, options, action).transform(({ output, success, retryCount, feedback }) => {
    if (success || !strict) return output;
    throw new AgentError(
      'InvalidOutput',
      `None of ${retryCount} attempts met the condition. The last gave ${preview(output)}${feedback ? `, with the feedback ${preview(feedback)}` : ''}. Raise maxRetries, or set strict to false.`,
    );
  });
}
