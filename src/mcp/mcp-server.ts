// What a generated tool file calls. Declaring a server or its tools connects to nothing.
import type { CallToolResult } from '@modelcontextprotocol/client';
import { dirname } from 'node:path';
import { fileURLToPath } from 'node:url';
import type { JsonSchema } from '../core/json.js';
import type { Schema } from '../core/schema.js';
import type { ToolContext, ToolImplementation } from '../core/tool.js';
import { tool, withModelView, type Tool, type ToolOptions } from '../graph/tool.js';
import { McpConnection, type McpCall } from './connection.js';
import { mapLongNumbers, markAsNumber } from './long-numbers.js';
import { errorText, graphValue, jsonInText, modelValue, storeContent, type StoredContent } from './results.js';
import { schemaFrom } from './server-schema.js';
import { withoutSecrets, type McpServerSettings } from './settings.js';

/** One tool of an MCP server, as the server listed it. */
export interface McpToolOptions<Args> extends Omit<ToolOptions<Args, Args>, 'input'> {
  /** The server's name for it, where that differs. */
  mcpName?: string;
  inputSchema: JsonSchema;
  /** With it a graph gets the structured content, and without it the text. A model gets both. */
  outputSchema?: JsonSchema;
}

/** An MCP server's connection, and the way to declare its tools. */
export interface McpServer {
  tool<Args, Out = string>(options: McpToolOptions<Args>): Tool<Args, Out>;
  /** A worker does this when it stops. A later call connects again. */
  close(): Promise<void>;
}

const connections = new WeakMap<object, McpConnection>();

/** The connections that these tools use. */
export function connectionsOf(tools: Iterable<object>): McpConnection[] {
  return [...new Set([...tools].flatMap((each) => connections.get(each) ?? []))];
}

type Call = (args: unknown, context: ToolContext) => Promise<CallToolResult>;

/** A model reads whatever came. Only structured content that breaks the tool's schema is refused. */
function modelView(call: Call, typed: Schema | undefined): NonNullable<ToolImplementation['modelView']> {
  async function execute(args: unknown, context: ToolContext): Promise<unknown> {
    const result = await call(args, context);
    return { result, content: await storeContent(result, context.files) };
  }
  async function validate(returned: unknown) {
    const { result, content } = returned as { result: CallToolResult; content: StoredContent };
    const given = result.structuredContent ?? undefined;
    if (!typed) return { value: modelValue(content, given, false) };
    const checked = await typed['~standard'].validate(given ?? jsonInText(result));
    if (!checked.issues) return { value: modelValue(content, checked.value, true) };
    return given === undefined ? { value: modelValue(content, undefined, false) } : checked;
  }
  return { execute, output: { '~standard': { ...schemaFrom({})['~standard'], validate } } };
}

/** Declares an MCP server in a tool file. `from` is that file's `import.meta.url`: a command runs in its folder. */
export function mcpServer(settings: McpServerSettings, from?: string): McpServer {
  const connection = new McpConnection(settings, from === undefined ? process.cwd() : dirname(fileURLToPath(from)));
  return {
    tool<Args, Out>({ mcpName, inputSchema, outputSchema, ...options }: McpToolOptions<Args>): Tool<Args, Out> {
      const listed = { name: mcpName ?? options.name, inputSchema } as McpCall['tool'];
      const call: Call = async (given, context) => {
        const args = mapLongNumbers(given, inputSchema, markAsNumber) as McpCall['args'];
        const result = await connection.call({ tool: listed, effect: options.effect, args }, context);
        if (!result.isError) return result;
        // No AgentError, which would say that nothing happened: a server may report an error after part of its work.
        throw new Error(withoutSecrets(errorText(result), settings) || 'The tool failed, and gave no reason.');
      };
      const output = schemaFrom<Out>(outputSchema ?? { type: 'string' });
      const declared = tool<Args, Args, Out, Out>({
        ...options,
        input: schemaFrom<Args>(inputSchema),
        output,
        execute: async (args, context) => graphValue(await call(args, context), outputSchema !== undefined) as Out,
      });
      connections.set(declared, connection);
      return withModelView(declared, modelView(call, outputSchema && output));
    },
    close: () => connection.close(),
  };
}
