import { existsSync, lstatSync, mkdirSync, readFileSync, writeFileSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { AgentError, messageOf } from '../../core/failure.js';
import { packageRoot } from '../../host/own-files.js';
import { planManifest, type ManifestPlan } from './manifest.js';

const TEMPLATES = ['agents.ts', 'tools.ts', 'polder.config.ts', 'test/agents.test.ts', 'test/all.ts'];

// These two would have an effect of their own among the templates, and npm packs no .gitignore.
const GITIGNORE = 'node_modules/\n.polder/\n.env\n';
const TSCONFIG = `{
  "compilerOptions": {
    "target": "es2022",
    "module": "preserve",
    "types": ["node", "polder/text"],
    "strict": true,
    "skipLibCheck": true,
    "noEmit": true
  }
}
`;

export interface Scaffolded extends Omit<ManifestPlan, 'text'> {
  created: string[];
  kept: string[];
}

/** A new agents.ts would hide an agents.js. */
function isTaken(file: string): boolean {
  return [file, file.replace(/\.ts$/, '.js')].some((name) => lstatSync(name, { throwIfNoEntry: false }));
}

/** Writes those files of a small app that the folder lacks. */
export async function scaffold(dir: string): Promise<Scaffolded> {
  const { text: manifest, ...plan } = await planManifest(dir);
  const files = new Map([
    ...TEMPLATES.map((name) => [name, readFileSync(join(packageRoot, 'templates/app', name), 'utf8')] as const),
    ['tsconfig.json', TSCONFIG],
    ['.gitignore', GITIGNORE],
  ]);
  const done: Scaffolded = { ...plan, created: [], kept: [] };
  try {
    for (const [name, text] of files) {
      const file = join(dir, name);
      const taken = isTaken(file);
      done[taken ? 'kept' : 'created'].push(name);
      if (taken) continue;
      mkdirSync(dirname(file), { recursive: true });
      writeFileSync(file, text, { flag: 'wx' });
    }
    const manifestFile = join(dir, 'package.json');
    if (!existsSync(manifestFile)) done.created.push('package.json');
    if (plan.added.length > 0) writeFileSync(manifestFile, manifest);
  } catch (error) {
    throw new AgentError('InvalidApp', `Cannot write in ${dir}: ${messageOf(error)}. Choose another folder.`);
  }
  return done;
}
