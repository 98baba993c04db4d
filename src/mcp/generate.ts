// Keeps a server's tool file up to date.
import { existsSync, readFileSync, statSync } from 'node:fs';
import { join, resolve } from 'node:path';
import { AgentError } from '../core/failure.js';
import { decodeText, replaceFile } from '../host/files.js';
import { listTools } from './listing.js';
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
