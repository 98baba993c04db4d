// Small apps, written out as source.
import { mkdirSync, symlinkSync } from 'node:fs';
import { join } from 'node:path';
import { refuseInvalidApp } from '../../src/app/check-app.js';
import { loadApp } from '../../src/app/load-app.js';
import { projectRoot, tempFolder } from '../support/folders.js';

export const HEAD = `import { agent, node, subAgent, tool } from 'polder';\nimport { z } from 'zod';\n`;
export const declare = (name: string) =>
  `tool({ name: '${name}', description: '', input: z.object({}), effect: 'read', execute: () => 'WORKER ONLY' })`;
export const echo = (rest = '', body = 'text') =>
  `agent({ name: 'echo', input: z.string(), strategy: node('echo', (text) => ${body}), ${rest} })`;

export async function load(files: Record<string, string>) {
  const app = await loadApp(
    tempFolder(Object.fromEntries(Object.entries(files).map(([name, text]) => [name, HEAD + text]))),
  );
  refuseInvalidApp(app);
  return app;
}

/** Links these of the project's packages, or the project itself, into an app's folder. */
export function withPackages(dir: string, ...names: string[]) {
  mkdirSync(join(dir, 'node_modules'), { recursive: true });
  for (const name of names)
    symlinkSync(
      name === 'polder' ? projectRoot : join(projectRoot, 'node_modules', name),
      join(dir, 'node_modules', name),
    );
  return dir;
}
