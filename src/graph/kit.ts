// All that graphs are written with. `polder` exports it whole, and library/ and teams/ may import nothing else.

export type { Duration } from '../core/duration.js';
export { AgentError, unwrap, type ErrorCode, type Failure, type Result } from '../core/failure.js';
export type { FileRef, Files } from '../core/files.js';
export type { TraceRecord } from '../format/journal.js';
export type { Awaitable, Json, JsonObject, JsonSchema } from '../core/json.js';
// Code that is handed a `Schema` may ask it for its JSON Schema. So the wider type, which Polder takes, has another name.
export type { Schema as AnySchema, SelfDescribingSchema as Schema, ValueMigration } from '../core/schema.js';
export type {
  ApprovalContext,
  LedgerEntry,
  RunInfo,
  Settlement,
  ToolContext,
  ToolDependencies,
  ToolEffect,
} from '../core/tool.js';
export type { Budget, RunUsage, Usage, UsageTotal } from '../core/usage.js';

export * from '../prompt/messages.js';
export type {
  Delta,
  ModelParams,
  ModelRequest,
  ResponseFormat,
  StreamFrame,
  ToolChoice,
  ToolSpec,
} from '../prompt/request.js';
export { responseFormat } from '../prompt/structured.js';

export { subAgent, type Agent, type AgentOptions, type AnyAgent } from './agent-definition.js';
export type { Context, ExecuteToolsOptions, NodeState, QuestionOptions, Storage, ToolCallOptions } from './context.js';
export type { Edge, MessageParts } from './edge.js';
export { strategy, subgraph, type GraphBuilder, type Scope, type SubgraphOptions } from './graph.js';
export type { LLMSession, RequestOptions, StructuredOptions } from './llm-session.js';
export {
  describeGraph,
  type EdgeDescription,
  type GraphDescription,
  type NodeDescription,
  type NodeUse,
} from './describe.js';
export { asMermaidDiagram } from './mermaid.js';
export {
  functionalStrategy,
  node,
  saga,
  type AnyNode,
  type Contract,
  type Node,
  type Source,
  type Target,
} from './node.js';
export { parallel, parallelMap, type Branches, type BranchOptions, type Keep } from './parallel.js';
export { createStorageKey, withReducer, type AnyKey, type Reducer, type StorageKey } from './storage-key.js';
export { tool, workflowTool, type AnyTool, type Tool, type ToolOptions, type WorkflowToolOptions } from './tool.js';

// For authors of reusable nodes.
export { validateJson } from '../core/from-json.js';
export { validate } from '../core/schema.js';
export { shorten, suggestion, toText } from '../core/text.js';
export { mayRecover } from './llm-session.js';
export { pairCalls } from '../prompt/pair-calls.js';
export { topic, type Topic } from './topic.js';
export { annotate, type NodeAnnotations, type Placeholder } from './annotations.js';
export { replaceNodes } from './walk.js';
