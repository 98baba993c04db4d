export { agentTool, type AgentToolArgs } from './nodes/agent-tool.js';
export { autoSelectForTask } from './strategies/auto-select.js';
export { chatAgentStrategy } from './strategies/chat.js';
export {
  nodeLLMCompressHistory,
  replaceHistoryWithTLDR,
  type CompressionOptions,
} from './compression/compress-history.js';
export * from './compression/strategies.js';
export { judgeBest, llmAsAJudge, type CriticResult, type JudgeOptions } from './nodes/judges.js';
export type { MarkdownSection } from './streams/markdown-splitter.js';
export * from './nodes/moderation.js';
export { requestNonEmpty } from './asking.js';
export { requestAnswer } from './recovery/request-answer.js';
export { nodeAppendPrompt, nodeDoNothing, nodeSelectLLMChoice, nodeSetStructuredOutput } from './nodes/prompt-nodes.js';
export { reActStrategy, type ReActOptions } from './strategies/re-act.js';
export * from './nodes/model-nodes.js';
export * from './strategies/retry.js';
export {
  singleRunStrategy,
  singleRunStrategyWithHistoryCompression,
  type HistoryCompressionConfig,
  type ToolLoopOptions,
} from './strategies/single-run.js';
export { collectItems, jsonItems, markdownItems, type ItemFrame, type ItemOptions } from './streams/stream-items.js';
export { structuredOutputWithToolsStrategy, type StructuredLoopOptions } from './strategies/structured-with-tools.js';
export { subgraphWithTask, subgraphWithVerification, type TaskOptions } from './strategies/task.js';
export { nodeExecuteSingleTool, nodeExecuteTools } from './nodes/tool-nodes.js';
export { conversationStrategy, type ConversationOptions } from './people/conversation.js';
export { askUserTool, tellUserTool, type UserToolOptions } from './people/user-tools.js';
