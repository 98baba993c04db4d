import type { Command } from 'commander';
import { defineCommand, notEmpty, type CommonOptions } from '../command.js';
import { EXIT } from '../exit.js';
import { recipeFrom, type RecipeOptions } from '../mcp-recipe.js';
import { printJson, printResult } from '../output.js';

interface McpOptions extends CommonOptions, RecipeOptions {
  check: boolean;
}

function list(value: string, earlier: string[] = []): string[] {
  return [...earlier, ...value.split(',').map((item) => notEmpty(item).trim())];
}

export const mcpCommand: Command = defineCommand('mcp', "Write an MCP server's tools into a typed tool file")
  .argument('<name>', 'your name for the server: the file is <name>.tools.ts')
  .argument('[command...]', 'after --, the command that starts a stdio server')
  .option('--env <variables>', 'variables that the command gets', list)
  .option('--url <url>', 'a streamable HTTP server', notEmpty)
  .option('--url-env <variable>', 'the variable that holds its URL', notEmpty)
  .option('--bearer-env <variable>', 'the variable that holds its bearer token', notEmpty)
  .option('--header-env <header=variable>', 'a header, and the variable that holds its value', list)
  .option('--only <tools>', 'take only these tools', list)
  .option('--approve <tools>', 'tools whose calls a person must approve', list)
  .option('--effect <tool=effect>', "read, idempotent or once, whatever the server's annotations say", list)
  .option('--prefix <text>', "put this before each tool's name")
  .option('--timeout <duration>', 'for one call (default: 10 minutes)', notEmpty)
  .option('--check', 'write nothing, and fail if the file is not up to date', false)
  .action(async (name: string, command: string[], options: McpOptions) => {
    const { app: dir, check, json } = options;
    const { loadEnvFile } = await import('../../app/env-file.js');
    loadEnvFile(dir);
    const recipe = recipeFrom(name, command, options);
    const { generateToolFile } = await import('../../mcp/generate.js');
    const generated = await generateToolFile({ dir, name, recipe, check });
    const { file, changed, tools } = generated;
    if (check && changed) process.exitCode = EXIT.failed;
    if (json) return printJson(generated);
    if (!changed) return printResult(`${file} is up to date.`);
    if (check) return printResult(`${file} differs from the server's tools. Run "polder mcp ${name}".`);
    printResult(`Wrote ${file}, which exports ${generated.export}:`);
    for (const tool of tools) printResult(`  ${tool.effect.padEnd(10)}  ${tool.name}`);
  });
