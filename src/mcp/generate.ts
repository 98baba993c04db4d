// Lists a server's tools, and keeps its tool file up to date.
import type { Tool } from '@modelcontextprotocol/client';
import { existsSync, readFileSync, statSync } from 'node:fs';
import { join, resolve } from 'node:path';
import { isTooDeep, tooDeep } from '../core/depth.js';
import { wouldRound } from '../core/exact-numbers.js';
import { AgentError, unwrap } from '../core/failure.js';
import { decodeText, replaceFile } from '../host/files.js';
import { closeClient, openClient, reasonOf } from './open-client.js';
import { withoutSecrets, type McpServerSettings } from './settings.js';
import { exportName, leftOutOf, planTools, recipeIn, toolFileSource, type Recipe } from './tool-file.js';

export interface Generated {
  file: string;
  export: string;
  /** The file was not what the server's listing gives. */
  changed: boolean;
  tools: { name: string; mcpName: string; effect: string }[];
  /** The server's tools that cannot be called. */
  leftOut: { mcpName: string; reason: string }[];
}

/** These must stay numbers. Many servers give a 64-bit integer its bounds. */
const LIMIT = /^(min|max|exclusiveM|multipleOf)/;

async function listTools(server: McpServerSettings, cwd: string): Promise<Tool[]> {
  const client = await openClient(server, { cwd });
  try {
    const { tools } = await client.listTools();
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

/** `recipe` gets the one that the file was made from, if there is a file. With `check`, nothing is written. */
export async function generateToolFile(options: {
  dir: string;
  name: string;
  recipe: (earlier: Recipe | undefined) => Recipe;
  check?: boolean;
}): Promise<Generated> {
  const dir = resolve(options.dir);
  if (!statSync(dir, { throwIfNoEntry: false })?.isDirectory())
    throw new AgentError('InvalidApp', `There is no folder ${dir}. Name the app's folder with --app.`);
  const file = join(dir, `${options.name}.tools.ts`);
  // A new .ts file would hide a .js file of the same name.
  const found = [file, file.replace(/ts$/, 'js')].find((path) => existsSync(path));
  const before = found === file && statSync(file).isFile() ? decodeText(readFileSync(file)) : undefined;
  const earlier = recipeIn(before ?? '');
  if (found && !earlier) {
    throw new AgentError(
      'InvalidApp',
      `${found} was not written by "polder mcp", so it stays as it is. Give the server another name, or move that file.`,
    );
  }
  const recipe = options.recipe(earlier);
  const listing = await listTools(recipe.server, dir);
  const tools = planTools(recipe, listing);
  const source = toolFileSource(recipe, tools);
  const changed = source !== before?.replaceAll('\r\n', '\n');
  if (changed && !options.check) replaceFile(file, source);
  return {
    file,
    export: exportName(recipe),
    changed,
    tools: tools.map(({ name, listed, effect }) => ({ name, mcpName: listed.name, effect })),
    leftOut: leftOutOf(recipe, listing),
  };
}
