import { strategy, toolResults } from '../../graph/kit.js';
import type { GraphBuilder, Message, ModelId, Node, Source, Target, ToolCall, ToolResult } from '../../graph/kit.js';
import { afterResults, afterText } from '../asking.js';
import { nodeLLMCompressHistory, type CompressionOptions } from '../compression/compress-history.js';
import type { HistoryCompressionStrategy } from '../compression/strategies.js';
import { nodeExecuteTools, nodeRunningTools } from '../nodes/tool-nodes.js';
import { onAnswer, requestAnswer } from '../recovery/request-answer.js';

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

type Wires = Pick<GraphBuilder<never, never>, 'edge' | 'chain'>;
type Results = readonly ToolResult[];

interface LoopSettings {
  parallelTools?: boolean;
  compression?: HistoryCompressionConfig;
  /** How to compress a prompt that the model refuses as too long. The default is as in `compression`. */
  onOverflow?: CompressionOptions;
}

export function compressionOptions(config?: HistoryCompressionConfig): CompressionOptions {
  return { strategy: config?.compressionStrategy, retrievalModel: config?.retrievalModel };
}

/** The `execute` node, wired to the node that sends its results. */
function wireExecute(
  { edge, chain }: Wires,
  sendResults: Target<Results>,
  { parallelTools: parallel, compression }: LoopSettings,
): Target<readonly ToolCall[]> {
  if (!compression) {
    const execute = nodeExecuteTools('execute', { parallel });
    chain(execute, sendResults);
    return execute;
  }
  const { isHistoryTooBig } = compression;
  const compress = nodeLLMCompressHistory<Results>('compress', compressionOptions(compression));
  // Decided here, because the data-flow check assumes that an edge with the context may write any key.
  const execute = nodeRunningTools('execute', async (calls: readonly ToolCall[], ctx) => {
    const results = await ctx.executeTools(calls, { parallel });
    return { results, tooBig: isHistoryTooBig([...ctx.llm.prompt, toolResults(results)]) };
  });
  edge(execute)
    .onCondition((round) => round.tooBig)
    .transformed((round) => round.results)
    .label('isHistoryTooBig')
    .forwardTo(compress);
  edge(execute)
    .transformed((round) => round.results)
    .label('otherwise')
    .forwardTo(sendResults);
  chain(compress, sendResults);
  return execute;
}

/** Wires request, execute and sendResults between two ends. The first reply without calls leaves the loop. */
export function wireToolLoop(graph: Wires, from: Source<string>, to: Target<string>, settings: LoopSettings): void {
  const { onOverflow = compressionOptions(settings.compression) } = settings;
  const request = afterText('request', (llm) => requestAnswer(llm, onOverflow));
  const sendResults = afterResults('sendResults', (llm) => requestAnswer(llm, onOverflow));
  graph.chain(from, request);
  const execute = wireExecute(graph, sendResults, settings);
  for (const reply of [request, sendResults]) {
    graph.edge(reply).onToolCalls().forwardTo(execute);
    onAnswer(graph.edge(reply)).forwardTo(to);
  }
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
