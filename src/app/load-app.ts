import { createHash } from 'node:crypto';
import { existsSync, realpathSync } from 'node:fs';
import { basename, join, relative, resolve } from 'node:path';
import type { RunnableTool } from '../activities/execute-tool.js';
import type { PolderConfig } from '../config.js';
import { authorFrame } from '../core/blame.js';
import { AgentError } from '../core/failure.js';
import { hashWith } from '../core/hash.js';
import { checkStoreOptions } from '../files/store-options.js';
import { agentDefinition, isAgent, unknownAgent, type AgentDefinition } from '../graph/agent-definition.js';
import { findAppFiles, findModule, isNamedForTools, loadEnvFile, type AppFiles } from './app-files.js';
import { createImporter, type Importer, type ModuleExports } from './source/import-modules.js';
import { tsconfigFor, type Tsconfig } from './source/tsconfig.js';
import { toolsIn } from './tool-exports.js';

// Here, because every process that hashes much loads an app: a worker, a back-test, the studio's steps.
hashWith((text) => createHash('sha256').update(text).digest('hex'));

/** An app as Node sees it, with its tools' code. */
export interface App extends AppFiles {
  readonly config: PolderConfig;
  readonly tsconfig: Tsconfig;
  /** By the name of the export. */
  readonly agents: ReadonlyMap<string, AgentDefinition>;
  readonly tools: ReadonlyMap<string, RunnableTool>;
  /** Each tool file's exports. */
  readonly toolModules: ReadonlyMap<string, ModuleExports>;
}

function collectTools(dir: string, modules: App['toolModules']): Map<string, RunnableTool> {
  const tools = new Map<string, RunnableTool>();
  const homes = new Map<string, string>();
  for (const [file, exports] of modules) {
    for (const tool of Object.values(exports).flatMap((value) => toolsIn(value) ?? []) as RunnableTool[]) {
      const home = homes.get(tool.name) ?? relative(dir, file);
      if ((tools.get(tool.name) ?? tool) !== tool) {
        throw new AgentError(
          'InvalidApp',
          `Two tools are called "${tool.name}", in ${home} and in ${relative(dir, file)}. Rename one.`,
        );
      }
      tools.set(tool.name, tool);
      homes.set(tool.name, home);
    }
  }
  return tools;
}

/** Tool files of other folders, whose tools the app re-exports. Agents shared from there import them directly. */
function borrowedToolFiles(tools: App['tools']): string[] {
  const frames = [...tools.values()].map(({ implementation }) => authorFrame(implementation.declaredAt) ?? '');
  const files = new Set(frames.map((frame) => frame.replace(/:\d+$/, '')));
  return [...files].filter((file) => isNamedForTools(file) && existsSync(file)).map((file) => realpathSync(file));
}

export async function loadApp(folder: string): Promise<App> {
  const files = findAppFiles(folder);
  const tsconfig = tsconfigFor(join(files.dir, basename(files.agentsFile)));
  const importer = await createImporter(files.dir, tsconfig);
  const config = await loadConfig(files.dir, importer);
  const toolModules = new Map<string, ModuleExports>();
  for (const file of files.toolFiles) toolModules.set(file, await importer(file));
  const tools = collectTools(files.dir, toolModules);
  for (const file of borrowedToolFiles(tools)) toolModules.set(file, toolModules.get(file) ?? (await importer(file)));
  const exported = Object.entries(await importer(files.agentsFile)).filter(([, value]) => isAgent(value));
  if (exported.length === 0) {
    throw new AgentError(
      'InvalidApp',
      `${files.agentsFile} exports no agent. Add one: export const name = agent({ name: 'name', … }).`,
    );
  }
  const agents = new Map(exported.map(([name, value]) => [name, agentDefinition(value)]));
  return { ...files, config, tsconfig, agents, tools, toolModules };
}

export function agentNamed(app: App, name: string): AgentDefinition {
  const found = app.agents.get(name);
  if (!found) throw unknownAgent(name, [...app.agents.keys()]);
  return found;
}

/** The folder's polder.config.ts. It needs no app beside it. */
export async function loadConfig(dir: string, importer?: Importer): Promise<PolderConfig> {
  loadEnvFile(dir);
  const file = findModule(resolve(dir), 'polder.config');
  if (!file) return {};
  const { default: config } = await (importer ?? (await createImporter(resolve(dir))))(file);
  if (typeof config !== 'object' || config === null)
    throw new AgentError('InvalidConfig', `${file} has no configuration. Write: export default defineConfig({ … }).`);
  checkStoreOptions((config as PolderConfig).files);
  return config;
}
