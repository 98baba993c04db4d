// The options of `polder mcp` as a recipe. Whatever is accepted here ends up in a checked-in file.
import { loadEnvFile } from '../../app/app-files.js';
import { toMilliseconds, type Duration } from '../../core/duration.js';
import { messageOf } from '../../core/failure.js';
import { preview } from '../../core/text.js';
import type { ToolEffect } from '../../core/tool.js';
import { generateToolFile } from '../../mcp/generate.js';
import { withoutSecrets, type McpServerSettings } from '../../mcp/settings.js';
import type { Recipe } from '../../mcp/tool-file.js';
import type { CommonOptions } from '../command.js';
import { EXIT, UsageError } from '../exit.js';
import { printJson, printResult } from '../terminal/output.js';

export interface RecipeOptions {
  url?: string;
  urlEnv?: string;
  bearerEnv?: string;
  headerEnv?: string[];
  env?: string[];
  prefix?: string;
  only?: string[];
  approve?: string[];
  effect?: string[];
  timeout?: string;
}

const VARIABLE = /^[A-Za-z_]\w*$/;
const PREFIX = /^[A-Za-z][\w-]{0,31}$/;

/** The value is not quoted back: it may be the secret itself. */
function variableName(text: string, option: string): string {
  if (VARIABLE.test(text)) return text;
  throw new UsageError(
    `${option} takes the name of an environment variable, so that no secret is written to the file.`,
  );
}

function publicUrl(text: string): string {
  const url = URL.canParse(text) ? new URL(text) : undefined;
  if (!url || !['http:', 'https:'].includes(url.protocol))
    throw new UsageError('--url takes an address that starts with http:// or https://.');
  if (!(url.username || url.password || url.search || url.hash)) return url.href;
  throw new UsageError('A URL with a password or a query may hold a secret. Put it in a variable, and use --url-env.');
}

function headerPair(text: string): [string, string] {
  const [, header, name] = /^([\w-]+)=(.*)$/.exec(text) ?? [];
  if (header === undefined || name === undefined)
    throw new UsageError('--header-env takes a header and a variable, such as X-Api-Key=SEARCH_KEY.');
  return [header, variableName(name, '--header-env')];
}

function effectPair(text: string): [string, ToolEffect] {
  const [, tool, effect] = /^(.+)=(read|idempotent|once)$/.exec(text) ?? [];
  if (tool !== undefined) return [tool, effect as ToolEffect];
  throw new UsageError('--effect takes a tool and "read", "idempotent" or "once", such as send_mail=once.');
}

function serverFrom(name: string, words: string[], options: RecipeOptions): McpServerSettings | undefined {
  const { url, urlEnv, bearerEnv, headerEnv, env } = options;
  const [command, ...args] = words;
  const places = [command, url, urlEnv].filter((place) => place !== undefined).length;
  if (places > 1) throw new UsageError('Give one of --url, --url-env and a command.');
  if (env && command === undefined) throw new UsageError('--env goes with a command.');
  if ((bearerEnv ?? headerEnv) && !(url ?? urlEnv))
    throw new UsageError('--bearer-env and --header-env go with --url or --url-env.');
  if (places === 0) return undefined;
  if (command !== undefined) {
    const server = { name, command, args, env: env?.map((each) => variableName(each, '--env')) };
    if (words.every((word) => withoutSecrets(word, server) === word)) return server;
    throw new UsageError('The command holds the value of a variable. Let the server read it from its environment.');
  }
  return {
    name,
    ...(url === undefined ? { urlEnv: variableName(urlEnv ?? '', '--url-env') } : { url: publicUrl(url) }),
    bearerEnv: bearerEnv && variableName(bearerEnv, '--bearer-env'),
    headerEnv: headerEnv && Object.fromEntries(headerEnv.map(headerPair)),
  };
}

function checkTimeout(timeout: string): void {
  try {
    toMilliseconds(timeout as Duration, '--timeout');
  } catch (error) {
    throw new UsageError(messageOf(error));
  }
}

/** What is not given again stays as it was, so that no approval is lost by leaving an option out. */
export function recipeFrom(name: string, words: string[], options: RecipeOptions): (earlier?: Recipe) => Recipe {
  if (!PREFIX.test(name))
    throw new UsageError(
      'The name is for the file and its export. Use up to 32 letters, digits, "_" and "-", starting with a letter.',
    );
  const { prefix, only, approve, effect, timeout } = options;
  if (prefix && !PREFIX.test(prefix))
    throw new UsageError('--prefix takes up to 32 letters, digits, "_" and "-", starting with a letter.');
  if (timeout !== undefined) checkTimeout(timeout);
  const given = serverFrom(name, words, options);
  const effects = effect && Object.fromEntries(effect.map(effectPair));
  return (earlier) => {
    const server = given ?? (earlier && { ...earlier.server, name });
    if (!server)
      throw new UsageError(`Say where the server is: polder mcp ${name} --url URL, or polder mcp ${name} -- COMMAND.`);
    return {
      server,
      prefix: prefix ?? earlier?.prefix,
      only: only ?? earlier?.only,
      approve: approve ?? earlier?.approve,
      effects: effects ?? earlier?.effects,
      timeout: timeout ?? earlier?.timeout,
    };
  };
}

interface McpOptions extends CommonOptions, RecipeOptions {
  check: boolean;
}

export async function action(name: string, command: string[], options: McpOptions): Promise<void> {
  const { app: dir, check, json } = options;
  loadEnvFile(dir);
  const recipe = recipeFrom(name, command, options);
  const generated = await generateToolFile({ dir, name, recipe, check });
  const { file, changed, tools, leftOut } = generated;
  if (check && changed) process.exitCode = EXIT.failed;
  if (json) return printJson(generated);
  if (!changed) return printResult(`${file} is up to date.`);
  if (check) return printResult(`${file} differs from the server's tools. Run "polder mcp ${name}".`);
  printResult(`Wrote ${file}, which exports ${generated.export}:`);
  for (const tool of tools) printResult(`  ${tool.effect.padEnd(10)}  ${tool.name}`);
  for (const { mcpName, reason } of leftOut) printResult(`Left out ${preview(mcpName)}: ${reason}.`);
}
