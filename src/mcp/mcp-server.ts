// What a generated tool file calls. Declaring a server or its tools connects to nothing.
import type { CallToolResult, ContentBlock, JsonSchemaType } from '@modelcontextprotocol/client';
import { dirname } from 'node:path';
import { fileURLToPath } from 'node:url';
import { isTooDeep } from '../core/depth.js';
import type { JsonSchema } from '../core/json.js';
import type { Schema } from '../core/schema.js';
import { tool, type Tool, type ToolOptions } from '../graph/tool.js';
import { McpConnection, type McpCall } from './connection.js';
import { withoutSecrets, type McpServerSettings } from './settings.js';

type Check = (value: unknown) => { valid: boolean; errorMessage?: string };

async function compile(schema: JsonSchema): Promise<Check> {
  const { AjvJsonSchemaValidator } = await import('@modelcontextprotocol/client/validators/ajv');
  try {
    // A validator of its own, since two schemas may have one $id. With $async it would pass everything.
    return new AjvJsonSchemaValidator().getValidator({ ...schema, $async: undefined } as JsonSchemaType);
  } catch {
    // Such as a pattern in another language's syntax. The server checks what it is sent all the same.
    return () => ({ valid: true });
  }
}

/** A server's JSON Schema as a tool's schema. It is compiled when it is first used. */
export function schemaFrom<T>(schema: JsonSchema): Schema<T, T> {
  let compiled: Promise<Check> | undefined;
  const { $schema: _dialect, ...shown } = schema;
  const describe = (): Record<string, unknown> => ({ ...shown });
  const jsonSchema = { input: describe, output: describe };
  async function validate(value: unknown) {
    compiled ??= compile(schema);
    const { valid, errorMessage = '' } = (await compiled)(value);
    return valid ? { value: value as T } : { issues: [{ message: errorMessage }] };
  }
  return { '~standard': { version: 1, vendor: 'polder', validate, jsonSchema } };
}

/** One tool of an MCP server, as the server listed it. */
export interface McpToolOptions<Args> extends Omit<ToolOptions<Args, Args>, 'input'> {
  /** The server's name for it, where that differs. */
  mcpName?: string;
  inputSchema: JsonSchema;
  /** With it the result is the structured content, and without it the text. */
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

function textOf(block: ContentBlock): string {
  switch (block.type) {
    case 'text':
      return block.text;
    case 'resource':
      return 'text' in block.resource ? block.resource.text : `[resource ${block.resource.uri}]`;
    case 'resource_link':
      return `[resource ${block.uri}]`;
    default:
      return `[${block.type} ${block.mimeType}]`;
  }
}

function valueOf(result: CallToolResult, structured: boolean, server: McpServerSettings): unknown {
  const { content = [], structuredContent, isError } = result;
  const blocks = content.map(textOf).join('\n');
  const isUnwritable = blocks === '' && isTooDeep(structuredContent);
  const text = isUnwritable ? '' : blocks || (JSON.stringify(structuredContent) ?? '');
  if (isError)
    // No AgentError, which would say that nothing happened: a server may report an error after part of its work.
    throw new Error(withoutSecrets(text, server) || 'The tool failed, and gave no reason.');
  // What is too deep to be text goes to the check of the result, which says that the tool ran.
  return structured || isUnwritable ? structuredContent : text;
}

/** Declares an MCP server in a tool file. `from` is that file's `import.meta.url`: a command runs in its folder. */
export function mcpServer(settings: McpServerSettings, from?: string): McpServer {
  const connection = new McpConnection(settings, from === undefined ? process.cwd() : dirname(fileURLToPath(from)));
  return {
    tool<Args, Out>({ mcpName, inputSchema, outputSchema, ...options }: McpToolOptions<Args>): Tool<Args, Out> {
      const listed = { name: mcpName ?? options.name, inputSchema } as McpCall['tool'];
      const declared = tool<Args, Args, Out, Out>({
        ...options,
        input: schemaFrom<Args>(inputSchema),
        output: schemaFrom<Out>(outputSchema ?? { type: 'string' }),
        async execute(args, context) {
          const call = { tool: listed, effect: options.effect, args: args as McpCall['args'] };
          return valueOf(await connection.call(call, context), outputSchema !== undefined, settings) as Out;
        },
      });
      connections.set(declared, connection);
      return declared;
    },
    close: () => connection.close(),
  };
}
