import { annotate, node, system, toText, unwrap, user } from '../../graph/kit.js';
import type { Awaitable, Context, LLMSession, ModelId, Node, AnySchema, UserMessage } from '../../graph/kit.js';
import { sideSession } from '../asking.js';
import { flag, indexBelow, objectOf, remark } from '../shapes.js';
import { conversationOf, quoted } from '../wording.js';

/** What a judge or a verification found, with the input that it was given. */
export interface CriticResult<In> {
  successful: boolean;
  feedback: string;
  input: In;
}

export interface Verdict {
  isCorrect: boolean;
  feedback: string;
}

export const verdict: AnySchema<Verdict> = objectOf({ isCorrect: flag, feedback: remark });

export function criticResult<In>({ isCorrect, feedback }: Verdict, input: In): CriticResult<In> {
  return { successful: isCorrect, feedback, input };
}

/** Settings of a judge. */
export interface JudgeOptions {
  /** What to judge by. It is the judge's system message. */
  task: string;
  /** The default is the session's. */
  model?: ModelId;
}

async function judge<T>(
  llm: LLMSession,
  { task, model }: JudgeOptions,
  exhibit: UserMessage,
  answer: AnySchema<T>,
): Promise<T> {
  const side = sideSession(llm, model);
  side.rewritePrompt(() => [system(task), exhibit]);
  return unwrap(await side.requestLLMStructured(answer));
}

/**
 * Has a model judge the conversation so far, and leaves no trace in it. The input is passed on with the verdict.
 * `task` may be a function of the input, which then gives the node its type.
 */
export function llmAsAJudge<T>(
  name: string,
  options: Omit<JudgeOptions, 'task'> & { task: string | ((input: T, ctx: Context) => Awaitable<string>) },
): Node<T, CriticResult<T>> {
  async function assess(input: T, ctx: Context): Promise<CriticResult<T>> {
    const { llm } = ctx;
    const task = typeof options.task === 'function' ? await options.task(input, ctx) : options.task;
    return criticResult(await judge(llm, { task, model: options.model }, quoted(conversationOf(llm)), verdict), input);
  }
  return annotate(node(name, assess, {}), {
    passesContextTo: typeof options.task === 'function' ? [options.task] : [],
  });
}

/**
 * For `selectByIndex` and `nodeSelectLLMChoice`: a model picks the best candidate. An index out of
 * range is sent back for repair, and then fails with `InvalidStructuredOutput`.
 */
export function judgeBest(options: JudgeOptions): (candidates: readonly unknown[], ctx: Context) => Promise<number> {
  return async (candidates, { llm }) => {
    if (candidates.length < 2) return 0;
    const listed = candidates.map((candidate, index) => `Candidate ${index}:\n${toText(candidate)}`);
    const question = user([...listed, 'Give your reason, and the index of the best candidate.'].join('\n\n'));
    const answer = objectOf({ reason: remark, index: indexBelow(candidates.length) });
    return (await judge(llm, options, question, answer)).index;
  };
}
