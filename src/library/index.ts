export * from './compress-history.js';
export * from './compression-strategies.js';
export * from './non-empty-reply.js';
export * from './request-nodes.js';
export {
  singleRunStrategy,
  singleRunStrategyWithHistoryCompression,
  type HistoryCompressionConfig,
  type ToolLoopOptions,
} from './single-run.js';
export * from './tool-nodes.js';
