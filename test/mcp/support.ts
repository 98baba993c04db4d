import { spawn } from 'node:child_process';
import { createInterface } from 'node:readline';
import { once } from 'node:events';
import { onTestFinished } from 'vitest';
import { executeTool, type RunnableTool } from '../../src/activities/execute-tool.js';
import { createImporter } from '../../src/app/source/import-modules.js';
import { recipeFrom, type RecipeOptions } from '../../src/cli/commands/mcp.js';
import type { Files } from '../../src/core/files.js';
import type { Json } from '../../src/core/json.js';
import { memoryFiles } from '../../src/files/memory-files.js';
import { generateToolFile } from '../../src/mcp/generate.js';
import { connectionsOf } from '../../src/mcp/mcp-server.js';
import { tempFolder } from '../support/folders.js';

/** Starts a server in Node, and waits until it prints its port. */
export async function listening(args: string[], env = {}) {
  const child = spawn(process.execPath, args, { stdio: ['ignore', 'pipe', 'ignore'], env });
  onTestFinished(() => void child.kill('SIGKILL'));
  const exited = once(child, 'exit');
  for await (const line of createInterface({ input: child.stdout }))
    if (/^\d+$/.test(line)) return { port: line, exited };
  throw new Error(`${args.join(' ')} ended before it listened.`);
}

/** Writes a server's tool file, and calls its tools as a worker does: for a graph, or for a model. */
export async function connect(words: string[], options: RecipeOptions = {}, files: Files = memoryFiles()) {
  const dir = tempFolder();
  const generated = await generateToolFile({ dir, name: 'it', recipe: recipeFrom('it', words, options) });
  const tools = (await (await createImporter(dir))(generated.file)).itTools as Record<string, RunnableTool>;
  onTestFinished(() => connectionsOf(Object.values(tools))[0]?.close());
  const context = { signal: new AbortController().signal, attempt: 1, idempotencyKey: 'key', files } as never;
  const caller =
    (forModel?: true) =>
    async (name: string, args: Json = {}) => {
      const { result } = await executeTool({ ...tools[name]!, forModel }, args, context);
      return result.ok ? result.value : result.error;
    };
  return { generated, tools, files, forGraph: caller(), forModel: caller(true) };
}
