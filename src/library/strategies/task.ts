import { AgentError, annotate, createStorageKey, node, subgraph, user, workflowTool } from '../../graph/kit.js';
import type { AnyTool, AssistantMessage, Context, LLMSession, Node, AnySchema, Scope, Tool } from '../../graph/kit.js';
import { afterResults } from '../asking.js';
import { criticResult, verdict, type CriticResult, type Verdict } from '../nodes/judges.js';
import { requestWithRoom } from '../recovery/request-answer.js';
import { checkCount, objectOf, text } from '../shapes.js';
import { preview } from '../wording.js';
import { wireExecuteUntilFinished, type Finish } from './finishing-call.js';

/** Settings of a task subgraph. */
export interface TaskOptions<In> extends Scope {
  /** The task, which is sent as user text. */
  task: (input: In, ctx: Context) => string;
  /** Run the calls of one reply at once. */
  parallelTools?: boolean;
  /** How many replies without a call get a reminder, in one entry to the subgraph. The default is 3. */
  assistantResponseRepeatMax?: number;
}

const reminders = createStorageKey<number>('task.reminders');
const taskInput = createStorageKey<unknown>('task.input');

function finalizeTool<Out>(result: AnySchema<Out>, description: string): AnyTool {
  return workflowTool({
    name: 'finalize_task_result',
    description,
    input: objectOf({ result }),
    execute: (args) => args.result,
  });
}

function requestCall(llm: LLMSession): Promise<AssistantMessage> {
  return requestWithRoom(llm, () => llm.requestLLM({ params: { toolChoice: 'required', responseFormat: undefined } }));
}

function nodeRemind(finishTool: string, limit: number): Node<string, AssistantMessage> {
  return node(
    'remind',
    (said: string, { llm, storage }) => {
      const given = storage.get(reminders) ?? 0;
      if (given >= limit) {
        throw new AgentError(
          'ModelFailed',
          `The model did not call "${finishTool}" after ${given} reminders, and said ${preview(said)}. Make the task clearer, raise assistantResponseRepeatMax, or use another model.`,
        );
      }
      storage.set(reminders, given + 1);
      llm.appendPrompt(user(`Do not answer in text. Call a tool, or "${finishTool}" if the task is done.`));
      return requestCall(llm);
    },
    {},
  );
}

function taskSubgraph<In, Out>(
  name: string,
  { task, parallelTools, assistantResponseRepeatMax = 3, ...scope }: TaskOptions<In>,
  finish: Finish<Out>,
): Node<In, Out> {
  checkCount(`The assistantResponseRepeatMax of "${name}"`, assistantResponseRepeatMax, 0);
  return subgraph<In, Out>(name, { ...scope, extraTools: [finish.tool], locals: [reminders, taskInput] }, (graph) => {
    function setTask(input: In, ctx: Context): Promise<AssistantMessage> {
      ctx.storage.set(taskInput, input);
      ctx.llm.appendPrompt(user(task(input, ctx), ctx.takeAttachments()));
      return requestCall(ctx.llm);
    }
    const request = annotate(node('request', setTask, {}), { passesContextTo: [task] });
    graph.edge(graph.nodeStart).forwardTo(request);
    const sendResults = afterResults('sendResults', requestCall);
    const execute = wireExecuteUntilFinished(graph, sendResults, { ...finish, parallelTools });
    const remind = nodeRemind(finish.tool.name, assistantResponseRepeatMax);
    for (const reply of [request, sendResults, remind]) {
      graph.edge(reply).onToolCalls().forwardTo(execute);
      graph.edge(reply).onTextMessage().forwardTo(remind);
    }
  });
}

/** A tool loop that ends when the model calls `finalize_task_result` with a `result` that fits `output`. */
export function subgraphWithTask<In, Out>(
  name: string,
  options: TaskOptions<In> & { output: AnySchema<Out> },
): Node<In, Out>;
/** The same, ended by a tool of your own, whose result is the output. */
export function subgraphWithTask<In, Out>(
  name: string,
  options: TaskOptions<In> & { finishTool: Tool<never, Out>; output?: never },
): Node<In, Out>;
/** The same, with text as its result. */
export function subgraphWithTask<In>(name: string, options: TaskOptions<In> & { output?: never }): Node<In, string>;
export function subgraphWithTask(
  name: string,
  { output = text, finishTool, ...options }: TaskOptions<unknown> & { output?: AnySchema; finishTool?: AnyTool },
): Node<unknown, unknown> {
  const tool = finishTool ?? finalizeTool(output, 'Call this when the task is done, with its result.');
  return taskSubgraph(name, options, { tool, output: (value) => value });
}

/** A task whose result is a verdict on its input. It does not retry: route the result, or use `subgraphWithRetry`. */
export function subgraphWithVerification<In>(name: string, options: TaskOptions<In>): Node<In, CriticResult<In>> {
  return taskSubgraph(name, options, {
    tool: finalizeTool(verdict, 'Call this when you have checked: is it correct, and if not, what must change?'),
    output: (found: Verdict, { storage }) => criticResult(found, storage.getValue(taskInput) as In),
  });
}
