// Workflow side: safe to import from agents.ts.
export { deprecatePatch, log, patched } from './workflows/sdk-functions.js';

export type { Duration } from './core/duration.js';
export { AgentError, unwrap, type ErrorCode, type Failure, type Result } from './core/failure.js';
export type { TraceRecord } from './format/journal.js';
export type { Awaitable, Json, JsonObject, JsonSchema } from './core/json.js';
export type { Schema } from './core/schema.js';
export type { ToolContext, ToolDependencies, ToolEffect } from './core/tool.js';
export type { Budget, RunUsage, Usage, UsageTotal } from './core/usage.js';

export {
  assistant,
  system,
  toolResults,
  user,
  type AssistantMessage,
  type Attachment,
  type Message,
  type ModelId,
  type SystemMessage,
  type ToolCall,
  type ToolMessage,
  type ToolResult,
  type UserMessage,
} from './prompt/messages.js';
export type {
  Delta,
  ModelParams,
  ModelRequest,
  ResponseFormat,
  StreamFrame,
  ToolChoice,
  ToolSpec,
} from './prompt/request.js';
export { responseFormat } from './prompt/structured.js';

export { subAgent, type Agent, type AgentOptions, type AnyAgent } from './graph/agent-definition.js';
export type { Context, ExecuteToolsOptions, NodeState, Storage, ToolCallOptions } from './graph/context.js';
export type { Edge, MessageParts } from './graph/edge.js';
export { strategy, subgraph, type GraphBuilder, type Scope, type SubgraphOptions } from './graph/graph.js';
export type { LLMSession, RequestOptions, StructuredOptions } from './graph/llm-session.js';
export { asMermaidDiagram } from './graph/mermaid.js';
export {
  functionalStrategy,
  node,
  type AnyNode,
  type Contract,
  type Node,
  type Source,
  type Target,
} from './graph/node.js';
export { parallel, parallelMap, type Branches, type BranchOptions, type Keep } from './graph/parallel.js';
export { createStorageKey, withReducer, type AnyKey, type Reducer, type StorageKey } from './graph/storage-key.js';
export {
  tool,
  workflowTool,
  type AnyTool,
  type Tool,
  type ToolOptions,
  type WorkflowToolOptions,
} from './graph/tool.js';

export * from './library/index.js';
export * from './teams/index.js';

export { agent } from './workflows/agent.js';
