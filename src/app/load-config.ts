import { resolve } from 'node:path';
import type { PolderConfig } from '../config.js';
import { AgentError } from '../core/failure.js';
import { findModule } from './app-files.js';
import { loadEnvFile } from './env-file.js';
import { createImporter, type Importer } from './import-modules.js';

/** The folder's polder.config.ts. It needs no app beside it. */
export async function loadConfig(dir: string, importer?: Importer): Promise<PolderConfig> {
  loadEnvFile(dir);
  const file = findModule(resolve(dir), 'polder.config');
  if (!file) return {};
  const { default: config } = await (importer ?? (await createImporter(resolve(dir))))(file);
  if (typeof config === 'object' && config !== null) return config;
  throw new AgentError('InvalidConfig', `${file} has no configuration. Write: export default defineConfig({ … }).`);
}
