import { assistant, node, strategy, toText, unwrap } from '../../graph/kit.js';
import type { Node, AnySchema, StructuredOptions } from '../../graph/kit.js';
import { nodeSetStructuredOutput } from '../nodes/prompt-nodes.js';
import { wireToolLoop, type ToolLoopOptions } from './single-run.js';

/** Settings of `structuredOutputWithToolsStrategy`. */
export interface StructuredLoopOptions<In, Out> extends ToolLoopOptions, Omit<StructuredOptions<Out>, 'name'> {
  /** Makes the user text. The default is a string as it is, and anything else as JSON. */
  transform?: (input: In) => string;
}

/** A tool loop whose last reply is validated against a schema, and repaired if need be. */
export function structuredOutputWithToolsStrategy<Out, In = string>(
  schema: AnySchema<Out>,
  options: StructuredLoopOptions<In, NoInfer<Out>> = {},
): Node<In, Out> {
  const { name = 'structuredOutputWithTools', transform = toText, parallelTools, ...structured } = options;
  return strategy<In, Out>(name, (graph) => {
    const setFormat = nodeSetStructuredOutput<In, Out>('setStructuredOutput', schema, structured).transform((input) =>
      transform(input),
    );
    const parse = node(
      'parse',
      async (text: string, { llm }) => unwrap(await llm.parseStructured(assistant(text), schema, structured)),
      {},
    );
    graph.edge(graph.nodeStart).forwardTo(setFormat);
    wireToolLoop(graph, setFormat, parse, { parallelTools });
    graph.edge(parse).forwardTo(graph.nodeFinish);
  });
}
