// What the library infers, and what it must not compile.
import {
  agent,
  agentTool,
  node,
  nodeLLMRequestStreaming,
  nodeLLMRequestStructured,
  singleRunStrategy,
  structuredOutputWithToolsStrategy,
  subgraphWithRetry,
  subgraphWithTask,
  subgraphWithVerification,
  type Node,
  type Result,
  type StreamFrame,
  type Tool,
} from 'polder';
import { expectTypeOf } from 'vitest';
import { z } from 'zod';

const Outcome = z.union([z.object({ paid: z.number() }), z.literal('refused')]);
type Outcome = z.infer<typeof Outcome>;
const task = (id: number) => `Settle ${id}`;

expectTypeOf(subgraphWithTask('settle', { task, output: Outcome })).toEqualTypeOf<Node<number, Outcome>>();
expectTypeOf(subgraphWithTask('settle', { task })).toEqualTypeOf<Node<number, string>>();
expectTypeOf(subgraphWithVerification('check', { task })).toExtend<
  Node<number, { successful: boolean; feedback: string; input: number }>
>();
expectTypeOf(nodeLLMRequestStructured('ask', Outcome)).toEqualTypeOf<Node<string, Result<Outcome>>>();
expectTypeOf(structuredOutputWithToolsStrategy(Outcome)).toEqualTypeOf<Node<string, Outcome>>();

const frames = nodeLLMRequestStreaming();
expectTypeOf(frames).toEqualTypeOf<Node<string, StreamFrame[]>>();

const writer = agent({ name: 'writer', input: z.string(), strategy: singleRunStrategy() });
expectTypeOf(agentTool(writer)).toEqualTypeOf<Tool<{ input: string }, string>>();

const length = node('length', (text: string) => text.length);
subgraphWithRetry('retry', { maxRetries: 2, condition: (count) => count > 0 }, length);
// @ts-expect-error the condition gets the action's output
subgraphWithRetry('retry', { maxRetries: 2, condition: (text: string) => text === '' }, length);
// @ts-expect-error an example must fit the schema
nodeLLMRequestStructured('ask', Outcome, { examples: ['paid'] });
// @ts-expect-error a result that is not text needs its schema
subgraphWithTask<number, Outcome>('settle', { task });
