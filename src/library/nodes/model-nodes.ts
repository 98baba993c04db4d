// Three families, by what they append, with the same variants, by how they ask.
import { user } from '../../graph/kit.js';
import type {
  AnyTool,
  AssistantMessage,
  Awaitable,
  Node,
  Result,
  AnySchema,
  StreamFrame,
  StructuredOptions,
  ToolMessage,
  ToolResult,
  UserMessage,
} from '../../graph/kit.js';
import { afterMessage, afterResults, afterText, type Ask } from '../asking.js';

/** Settings of a request for several replies. */
export interface ChoicesOptions {
  /** The default is 2. */
  count?: number;
}

/** Settings of a streaming node. */
export interface StreamingOptions<Out> {
  /** Appended as user text, to tell the model what form to write in. */
  structureDefinition?: string;
  /** Reads the frames as they arrive, since a stream cannot pass along an edge. The default lists them. */
  transform?: (frames: AsyncIterable<StreamFrame>) => Awaitable<Out>;
}

async function listFrames(stream: AsyncIterable<StreamFrame>): Promise<StreamFrame[]> {
  const frames: StreamFrame[] = [];
  for await (const frame of stream) {
    if (frame.type === 'restart') frames.length = 0;
    else frames.push(frame);
  }
  return frames;
}

function streaming<Out>({ structureDefinition, transform }: StreamingOptions<Out> = {}): Ask<Out> {
  return (llm) => {
    if (structureDefinition) llm.appendPrompt(user(structureDefinition));
    const frames = llm.requestLLMStreaming();
    return transform ? transform(frames) : (listFrames(frames) as Promise<Out>);
  };
}

/** Appends its input as user text, and asks the model. */
export function nodeLLMRequest(name = 'nodeLLMRequest'): Node<string, AssistantMessage> {
  return afterText(name, (llm) => llm.requestLLM());
}

/** Appends its input as user text, and asks with no tools on offer. */
export function nodeLLMRequestWithoutTools(name = 'nodeLLMRequestWithoutTools'): Node<string, AssistantMessage> {
  return afterText(name, (llm) => llm.requestLLMWithoutTools());
}

/** Appends its input as user text, and gets a reply that calls a tool. */
export function nodeLLMRequestOnlyCallingTools(
  name = 'nodeLLMRequestOnlyCallingTools',
): Node<string, AssistantMessage> {
  return afterText(name, (llm) => llm.requestLLMOnlyCallingTools());
}

/** Appends its input as user text, and gets a reply that calls this tool, which must be on offer. */
export function nodeLLMRequestForceOneTool(name: string, tool: AnyTool): Node<string, AssistantMessage> {
  return afterText(name, (llm) => llm.requestLLMForceOneTool(tool));
}

/** Appends its input as user text, and gets several replies, none of which is appended. */
export function nodeLLMRequestMultipleChoices(
  name = 'nodeLLMRequestMultipleChoices',
  options?: ChoicesOptions,
): Node<string, AssistantMessage[]> {
  return afterText(name, (llm) => llm.requestLLMMultipleChoices(options?.count));
}

/** Appends its input as user text, and streams the reply. */
export function nodeLLMRequestStreaming<Out = StreamFrame[]>(
  name = 'nodeLLMRequestStreaming',
  options?: StreamingOptions<Out>,
): Node<string, Out> {
  return afterText(name, streaming(options));
}

/** Appends its input as user text, and gets a value that fits the schema. */
export function nodeLLMRequestStructured<T>(
  name: string,
  schema: AnySchema<T>,
  options?: StructuredOptions<NoInfer<T>>,
): Node<string, Result<T>> {
  return afterText(name, (llm) => llm.requestLLMStructured(schema, options));
}

/** Appends a ready message, and asks the model. */
export function nodeLLMSendMessage(name = 'nodeLLMSendMessage'): Node<UserMessage | ToolMessage, AssistantMessage> {
  return afterMessage(name, (llm) => llm.requestLLM());
}

/** Appends a ready message, and asks with no tools on offer. */
export function nodeLLMSendMessageWithoutTools(
  name = 'nodeLLMSendMessageWithoutTools',
): Node<UserMessage | ToolMessage, AssistantMessage> {
  return afterMessage(name, (llm) => llm.requestLLMWithoutTools());
}

/** Appends a ready message, and gets a reply that calls a tool. */
export function nodeLLMSendMessageOnlyCallingTools(
  name = 'nodeLLMSendMessageOnlyCallingTools',
): Node<UserMessage | ToolMessage, AssistantMessage> {
  return afterMessage(name, (llm) => llm.requestLLMOnlyCallingTools());
}

/** Appends a ready message, and gets a reply that calls this tool, which must be on offer. */
export function nodeLLMSendMessageForceOneTool(
  name: string,
  tool: AnyTool,
): Node<UserMessage | ToolMessage, AssistantMessage> {
  return afterMessage(name, (llm) => llm.requestLLMForceOneTool(tool));
}

/** Appends a ready message, and gets several replies, none of which is appended. */
export function nodeLLMSendMessageMultipleChoices(
  name = 'nodeLLMSendMessageMultipleChoices',
  options?: ChoicesOptions,
): Node<UserMessage | ToolMessage, AssistantMessage[]> {
  return afterMessage(name, (llm) => llm.requestLLMMultipleChoices(options?.count));
}

/** Appends a ready message, and streams the reply. */
export function nodeLLMSendMessageStreaming<Out = StreamFrame[]>(
  name = 'nodeLLMSendMessageStreaming',
  options?: StreamingOptions<Out>,
): Node<UserMessage | ToolMessage, Out> {
  return afterMessage(name, streaming(options));
}

/** Appends a ready message, and gets a value that fits the schema. */
export function nodeLLMSendMessageStructured<T>(
  name: string,
  schema: AnySchema<T>,
  options?: StructuredOptions<NoInfer<T>>,
): Node<UserMessage | ToolMessage, Result<T>> {
  return afterMessage(name, (llm) => llm.requestLLMStructured(schema, options));
}

/** Appends tool results, and asks the model. */
export function nodeLLMSendToolResults(name = 'nodeLLMSendToolResults'): Node<readonly ToolResult[], AssistantMessage> {
  return afterResults(name, (llm) => llm.requestLLM());
}

/** Appends tool results, and asks with no tools on offer. */
export function nodeLLMSendToolResultsWithoutTools(
  name = 'nodeLLMSendToolResultsWithoutTools',
): Node<readonly ToolResult[], AssistantMessage> {
  return afterResults(name, (llm) => llm.requestLLMWithoutTools());
}

/** Appends tool results, and gets a reply that calls a tool. */
export function nodeLLMSendToolResultsOnlyCallingTools(
  name = 'nodeLLMSendToolResultsOnlyCallingTools',
): Node<readonly ToolResult[], AssistantMessage> {
  return afterResults(name, (llm) => llm.requestLLMOnlyCallingTools());
}

/** Appends tool results, and gets a reply that calls this tool, which must be on offer. */
export function nodeLLMSendToolResultsForceOneTool(
  name: string,
  tool: AnyTool,
): Node<readonly ToolResult[], AssistantMessage> {
  return afterResults(name, (llm) => llm.requestLLMForceOneTool(tool));
}

/** Appends tool results, and gets several replies, none of which is appended. */
export function nodeLLMSendToolResultsMultipleChoices(
  name = 'nodeLLMSendToolResultsMultipleChoices',
  options?: ChoicesOptions,
): Node<readonly ToolResult[], AssistantMessage[]> {
  return afterResults(name, (llm) => llm.requestLLMMultipleChoices(options?.count));
}

/** Appends tool results, and streams the reply. */
export function nodeLLMSendToolResultsStreaming<Out = StreamFrame[]>(
  name = 'nodeLLMSendToolResultsStreaming',
  options?: StreamingOptions<Out>,
): Node<readonly ToolResult[], Out> {
  return afterResults(name, streaming(options));
}

/** Appends tool results, and gets a value that fits the schema. */
export function nodeLLMSendToolResultsStructured<T>(
  name: string,
  schema: AnySchema<T>,
  options?: StructuredOptions<NoInfer<T>>,
): Node<readonly ToolResult[], Result<T>> {
  return afterResults(name, (llm) => llm.requestLLMStructured(schema, options));
}

/** Koog's other name for `nodeLLMSendToolResultsMultipleChoices`. */
export const nodeLLMSendResultsMultipleChoices: typeof nodeLLMSendToolResultsMultipleChoices =
  nodeLLMSendToolResultsMultipleChoices;
