// For the tool files that "polder mcp" writes.
export { mcpServer, type McpServer, type McpToolOptions } from './mcp/mcp-server.js';
export type { McpHttpSettings, McpServerSettings, McpStdioSettings } from './mcp/settings.js';
