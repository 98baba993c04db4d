export { agentTool, type AgentToolArgs } from './agent-tool.js';
export { autoSelectForTask } from './auto-select.js';
export { chatAgentStrategy } from './chat.js';
export { nodeLLMCompressHistory, replaceHistoryWithTLDR, type CompressionOptions } from './compress-history.js';
export {
  HistoryCompressionStrategy,
  type Concept,
  type HistoryCompressionStrategies,
} from './compression-strategies.js';
export { judgeBest, llmAsAJudge, type JudgeOptions } from './judges.js';
export type { MarkdownSection } from './markdown-splitter.js';
export {
  nodeLLMModerateMessage,
  nodeLLMModerateText,
  requestModeration,
  type ModeratedMessage,
  type ModerationOptions,
  type ModerationResult,
} from './moderation.js';
export { requestNonEmpty } from './non-empty-reply.js';
export { nodeAppendPrompt, nodeDoNothing, nodeSelectLLMChoice, nodeSetStructuredOutput } from './prompt-nodes.js';
export { reActStrategy, type ReActOptions } from './re-act.js';
export {
  nodeLLMRequest,
  nodeLLMRequestForceOneTool,
  nodeLLMRequestMultipleChoices,
  nodeLLMRequestOnlyCallingTools,
  nodeLLMRequestStreaming,
  nodeLLMRequestStructured,
  nodeLLMRequestWithoutTools,
  nodeLLMSendMessage,
  nodeLLMSendMessageForceOneTool,
  nodeLLMSendMessageMultipleChoices,
  nodeLLMSendMessageOnlyCallingTools,
  nodeLLMSendMessageStreaming,
  nodeLLMSendMessageStructured,
  nodeLLMSendMessageWithoutTools,
  nodeLLMSendResultsMultipleChoices,
  nodeLLMSendToolResults,
  nodeLLMSendToolResultsForceOneTool,
  nodeLLMSendToolResultsMultipleChoices,
  nodeLLMSendToolResultsOnlyCallingTools,
  nodeLLMSendToolResultsStreaming,
  nodeLLMSendToolResultsStructured,
  nodeLLMSendToolResultsWithoutTools,
  type ChoicesOptions,
  type StreamingOptions,
} from './request-nodes.js';
export {
  subgraphWithRetry,
  subgraphWithRetrySimple,
  type ConditionResult,
  type RetryAction,
  type RetryOptions,
  type RetryResult,
} from './retry.js';
export {
  singleRunStrategy,
  singleRunStrategyWithHistoryCompression,
  type HistoryCompressionConfig,
  type ToolLoopOptions,
} from './single-run.js';
export { collectItems, jsonItems, markdownItems, type ItemFrame, type ItemOptions } from './stream-items.js';
export { structuredOutputWithToolsStrategy, type StructuredLoopOptions } from './structured-with-tools.js';
export { subgraphWithTask, subgraphWithVerification, type TaskOptions } from './task.js';
export { nodeExecuteSingleTool, nodeExecuteTools } from './tool-nodes.js';
export type { CriticResult } from './verdict.js';
export { conversationStrategy, type ConversationOptions } from './people/conversation.js';
export { askUserTool, tellUserTool, type UserToolOptions } from './people/user-tools.js';
