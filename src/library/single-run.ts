import { strategy, type GraphBuilder } from '../graph/graph.js';
import type { Node, Source, Target } from '../graph/node.js';
import { toolResults, type Message, type ModelId, type ToolResult } from '../prompt/messages.js';
import { afterResults, afterText } from './asking.js';
import { nodeLLMCompressHistory } from './compress-history.js';
import type { HistoryCompressionStrategy } from './compression-strategies.js';
import { requestNonEmpty } from './non-empty-reply.js';
import { nodeExecuteTools } from './tool-nodes.js';

/** Settings of a ready tool loop. */
export interface ToolLoopOptions {
  name?: string;
  /** Run the calls of one reply at once. */
  parallelTools?: boolean;
}

/** When and how a tool loop compresses its history. */
export interface HistoryCompressionConfig {
  /** Asked after each round of calls, with a prompt that ends in their results. */
  isHistoryTooBig: (prompt: readonly Message[]) => boolean;
  /** The default is `HistoryCompressionStrategy.WholeHistory`. */
  compressionStrategy?: HistoryCompressionStrategy;
  retrievalModel?: ModelId;
}

/** Wires request, execute and sendResults between two ends. The first reply without calls leaves the loop. */
export function wireToolLoop(
  { edge, chain }: Pick<GraphBuilder<never, never>, 'edge' | 'chain'>,
  from: Source<string>,
  to: Target<string>,
  { parallelTools, compression }: { parallelTools?: boolean; compression?: HistoryCompressionConfig },
): void {
  const request = afterText('request', requestNonEmpty);
  const execute = nodeExecuteTools('execute', { parallel: parallelTools });
  const sendResults = afterResults('sendResults', requestNonEmpty);

  chain(from, request);
  for (const reply of [request, sendResults]) {
    edge(reply).onToolCalls().forwardTo(execute);
    edge(reply).onTextMessage().forwardTo(to);
  }
  if (compression) {
    const { isHistoryTooBig, compressionStrategy, retrievalModel } = compression;
    const compress = nodeLLMCompressHistory<readonly ToolResult[]>('compress', {
      strategy: compressionStrategy,
      retrievalModel,
    });
    edge(execute)
      .onCondition((results, { llm }) => isHistoryTooBig([...llm.prompt, toolResults(results)]))
      .label('isHistoryTooBig')
      .forwardTo(compress);
    chain(compress, sendResults);
  }
  chain(execute, sendResults);
}

/** The plain tool loop: asks the model, runs its calls, and ends with its first reply that has none. */
export function singleRunStrategy(options: ToolLoopOptions = {}): Node<string, string> {
  return strategy(options.name ?? 'singleRun', (graph) =>
    wireToolLoop(graph, graph.nodeStart, graph.nodeFinish, options),
  );
}

/** The plain tool loop, which compresses its history whenever that is too big after a round of calls. */
export function singleRunStrategyWithHistoryCompression(
  options: HistoryCompressionConfig & ToolLoopOptions,
): Node<string, string> {
  return strategy(options.name ?? 'singleRunWithHistoryCompression', (graph) =>
    wireToolLoop(graph, graph.nodeStart, graph.nodeFinish, { ...options, compression: options }),
  );
}
