// A server's tools as it lists them, and which of them can be called.
import { SdkError, SdkErrorCode, type Client, type Tool } from '@modelcontextprotocol/client';
import { isTooDeep, tooDeep } from '../core/depth.js';
import { wouldRound } from '../core/exact-numbers.js';
import { AgentError, unwrap } from '../core/failure.js';
import { isRecord } from '../core/json.js';
import { admits, Shapes, type SchemaNode } from '../core/schema-node.js';
import { closeClient, openClient, reasonOf } from './open-client.js';
import { schemaFrom } from './server-schema.js';
import { withoutSecrets, type McpServerSettings } from './settings.js';

/** These must stay numbers. Many servers give a 64-bit integer its bounds. */
const LIMIT = /^(min|max|exclusiveM|multipleOf)/;

const MAX_PAGES = 1_000;

/** What a server that strays from the protocol most likely meant. */
function mended(listed: Record<string, unknown>): Tool {
  const { title, description, inputSchema, outputSchema } = listed;
  const text = (value: unknown): unknown => (typeof value === 'string' ? value : undefined);
  return {
    ...listed,
    title: text(title),
    description: text(description),
    inputSchema: { type: 'object', ...(isRecord(inputSchema) && inputSchema) },
    outputSchema: isRecord(outputSchema) ? outputSchema : undefined,
  } as Tool;
}

/** The SDK refuses a whole listing for one tool, such as one whose schema is a union and so names no type. */
async function listLeniently(client: Client): Promise<Tool[]> {
  const page = schemaFrom<{ tools: Record<string, unknown>[]; nextCursor?: string | null }>({
    type: 'object',
    properties: {
      tools: { type: 'array', items: { type: 'object', properties: { name: { type: 'string' } }, required: ['name'] } },
    },
    required: ['tools'],
  });
  const tools: Tool[] = [];
  let cursor: string | undefined;
  for (let pages = 0; pages < MAX_PAGES; pages++) {
    const listed = await client.request({ method: 'tools/list', params: { cursor } }, page);
    tools.push(...listed.tools.map(mended));
    if (!listed.nextCursor) return tools;
    cursor = listed.nextCursor;
  }
  throw new Error(`The list goes on past ${MAX_PAGES} pages.`);
}

async function allTools(client: Client): Promise<Tool[]> {
  try {
    return (await client.listTools()).tools;
  } catch (error) {
    if (error instanceof SdkError && error.code === SdkErrorCode.InvalidResult) return listLeniently(client);
    throw error;
  }
}

export async function listTools(server: McpServerSettings, cwd: string): Promise<Tool[]> {
  const client = await openClient(server, { cwd });
  try {
    const tools = await allTools(client);
    if (isTooDeep(tools)) unwrap(tooDeep('Their schemas'));
    return JSON.parse(JSON.stringify(tools), (key, value: unknown) => {
      if (typeof value !== 'string') return value;
      // A description may quote the server's own settings.
      return LIMIT.test(key) && wouldRound(value) ? Number(value) : withoutSecrets(value, server);
    }) as Tool[];
  } catch (error) {
    throw new AgentError(
      'ToolFailed',
      `The MCP server "${server.name}" did not list its tools: ${reasonOf(error, server)}`,
    );
  } finally {
    await closeClient(client);
  }
}

export function whyUncallable({ execution, inputSchema, _meta }: Tool): string | undefined {
  if (execution?.taskSupport === 'required') return 'it runs only as an MCP task';
  const takesObject = new Shapes(inputSchema as SchemaNode).of(inputSchema).some((shape) => admits(shape, {}));
  if (!takesObject) return 'its schema takes no object, which is all that MCP can send';
  const { visibility } = (_meta?.ui ?? {}) as { visibility?: unknown };
  return Array.isArray(visibility) && !visibility.includes('model')
    ? "it is only for the server's own interface"
    : undefined;
}
