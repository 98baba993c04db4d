import type { RunnableTool } from '../activities/execute-tool.js';
import type { ToolContext } from '../core/tool.js';

/** Functions that run in place of tools' `execute`, by tool name. Validation and approval stay. */
// eslint-disable-next-line @typescript-eslint/no-explicit-any -- each function has its own tool's arguments
export type ToolOverrides = Readonly<Record<string, (args: any, ctx: ToolContext) => unknown>>;

export function overridden(tool: RunnableTool, overrides: ToolOverrides = {}): RunnableTool {
  const execute = Object.hasOwn(overrides, tool.name) ? overrides[tool.name] : undefined;
  return execute ? { ...tool, implementation: { ...tool.implementation, execute } } : tool;
}
