// Which files of a folder make up an app, and its .env file.
import { existsSync, readdirSync, readFileSync, realpathSync, statSync } from 'node:fs';
import { join, parse, relative, resolve, sep } from 'node:path';
import dotenv from 'dotenv';
import { AgentError, messageOf } from '../core/failure.js';
import { decodeText } from '../host/files.js';

const USUAL_EXTENSIONS = ['.ts', '.js'];
const EXTENSIONS = [...USUAL_EXTENSIONS, '.tsx', '.mts', '.cts', '.jsx', '.mjs'];
const SKIPPED_FOLDER = /^(\..*|node_modules|dist|build|coverage|test|tests|__tests__)$/;
const NOT_A_MODULE = /\.(d|test|spec)$/;
/** The folders whose names are URLs in Next.js, Nuxt, SvelteKit and Remix. */
const UNDER_ROUTES = /(^|\/)(app\/(.+\/)?api|server\/api|pages|routes)\//;
const NEXT_ROUTE = /(^|[/\\])(page|route)\.[jt]sx?$/;

export interface AppFiles {
  readonly dir: string;
  readonly agentsFile: string;
  readonly toolFiles: readonly string[];
}

/** `agents.ts` if there is one, and otherwise `agents.js` or one of a rarer kind. */
export function findModule(dir: string, name: string): string | undefined {
  return EXTENSIONS.map((extension) => join(dir, name + extension)).find((file) => existsSync(file));
}

export function isSkippedFolder(name: string): boolean {
  return SKIPPED_FOLDER.test(name);
}

export function isNamedForTools(file: string): boolean {
  return /(^|[./\\])tools\.[cm]?[tj]sx?$/.test(file);
}

/** Whether a web framework gave the name to this `tools` folder or tool file. `path` is from the app's folder. */
function isWebRoute(root: string, path: string): boolean {
  const posix = relative(root, path).replaceAll(sep, '/');
  if (UNDER_ROUTES.test(posix)) return true;
  if (!/(^|\/)app\//.test(posix) || !statSync(path).isDirectory()) return false;
  return readdirSync(path, { recursive: true, encoding: 'utf8' }).some((file) => NEXT_ROUTE.test(file));
}

/** From its text, since to load a route, a component or a script would run it. */
function declaresTools(file: string): boolean {
  const source = readFileSync(file, 'utf8');
  return /['"]polder(\/mcp)?['"]/.test(source) && /\b(tool|mcpServer)\s*[(<]/.test(source);
}

/** `within` is the outermost `tools` folder that holds `dir`. */
function findToolFiles(root: string, dir: string, within?: string): string[] {
  const entries = readdirSync(dir, { withFileTypes: true }).sort((a, b) => (a.name < b.name ? -1 : 1));
  return entries.flatMap((entry) => {
    const path = join(dir, entry.name);
    if (entry.isDirectory()) {
      const isOtherApp = USUAL_EXTENSIONS.some((extension) => existsSync(join(path, `agents${extension}`)));
      if (isSkippedFolder(entry.name) || isOtherApp) return [];
      return findToolFiles(root, path, within ?? (entry.name === 'tools' ? path : undefined));
    }
    const { name, ext } = parse(entry.name);
    if (!within && !isNamedForTools(entry.name)) return [];
    if (NOT_A_MODULE.test(name) || findModule(dir, name) !== path) return [];
    const isInDoubt = !USUAL_EXTENSIONS.includes(ext) || isWebRoute(root, within ?? path);
    return isInDoubt && !declaresTools(path) ? [] : [realpathSync(path)];
  });
}

export function findAppFiles(folder: string): AppFiles {
  const agentsFile = findModule(resolve(folder), 'agents');
  if (!agentsFile) {
    throw new AgentError(
      'InvalidApp',
      `There is no agents.ts in ${resolve(folder)}. Name the app's folder with --app, or make an app with "polder init".`,
    );
  }
  const dir = realpathSync(folder);
  return { dir, agentsFile: realpathSync(agentsFile), toolFiles: findToolFiles(dir, dir) };
}

/** What each file has put into the environment, which a later reading of it may change. */
const loaded = new Map<string, Record<string, string>>();

/** The variables of a .env file. Python's virtual environments are often a folder of that name, which has none. */
function readEnvFile(file: string): Record<string, string> {
  try {
    const found = statSync(file, { throwIfNoEntry: false });
    if (!found || found.isDirectory()) return {};
    return dotenv.parse(decodeText(readFileSync(file)));
  } catch (error) {
    throw new AgentError('InvalidConfig', `${file} cannot be read: ${messageOf(error)}. Check its permissions.`);
  }
}

/** Adds the variables of the folder's .env file to the environment. Those that are set already win. */
export function loadEnvFile(dir: string, env: NodeJS.ProcessEnv = process.env): void {
  const file = resolve(dir, '.env');
  const variables = Object.entries(readEnvFile(file));
  for (const [name, value] of Object.entries(loaded.get(file) ?? {})) if (env[name] === value) delete env[name];
  const added = Object.fromEntries(variables.filter(([name]) => env[name] === undefined));
  loaded.set(file, added);
  Object.assign(env, added);
}
