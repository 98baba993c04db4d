export * from './agent-tool.js';
export * from './auto-select.js';
export * from './chat.js';
export * from './compress-history.js';
export * from './compression-strategies.js';
export * from './judges.js';
export type { MarkdownSection } from './markdown-splitter.js';
export * from './moderation.js';
export * from './non-empty-reply.js';
export * from './prompt-nodes.js';
export * from './re-act.js';
export * from './request-nodes.js';
export * from './retry.js';
export {
  singleRunStrategy,
  singleRunStrategyWithHistoryCompression,
  type HistoryCompressionConfig,
  type ToolLoopOptions,
} from './single-run.js';
export * from './stream-items.js';
export * from './structured-with-tools.js';
export * from './task.js';
export * from './tool-nodes.js';
export type { CriticResult } from './verdict.js';
export * from './people/conversation.js';
export * from './people/user-tools.js';
