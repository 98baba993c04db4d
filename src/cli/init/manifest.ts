// The package.json of a new app. What it already says stays as it is.
import { existsSync, readFileSync } from 'node:fs';
import { createRequire } from 'node:module';
import { join, relative, sep } from 'node:path';
import { AgentError } from '../../core/failure.js';
import { isRecord } from '../../core/json.js';
import { readJsonText } from '../../host/json-text.js';
import { packageRoot } from '../../host/own-files.js';
import { readText } from '../files.js';

type Table = Record<string, string | undefined>;
const DEPENDENCY_KINDS = ['dependencies', 'devDependencies', 'peerDependencies', 'optionalDependencies'] as const;
type Manifest = Partial<Record<'scripts' | (typeof DEPENDENCY_KINDS)[number], Table>>;

export const TEST_SCRIPT = 'node --import polder/register --test test/all.ts';
const NPM_PLACEHOLDER = /^echo "Error: no test specified"/;
const NEW_MANIFEST = '{\n  "private": true,\n  "type": "module"\n}\n';

export interface ManifestPlan {
  text: string;
  /** What it gains, such as `scripts.test`. */
  added: string[];
  /** The app has a test script of its own. */
  keptTestScript: boolean;
}

function parse(text: string, file: string): Manifest {
  const json = readJsonText(text);
  if ('value' in json && isRecord(json.value)) return json.value;
  const problem = 'problem' in json ? json.problem : 'it is not an object';
  throw new AgentError('InvalidApp', `${file} is not valid: ${problem}. Mend it, and run init again.`);
}

function wantedDependencies(dir: string): Table {
  const zodManifest = createRequire(import.meta.url).resolve('zod/package.json');
  const { version } = JSON.parse(readFileSync(zodManifest, 'utf8')) as { version: string };
  // By its folder, since the name in the public registry is not this package.
  return { polder: `file:${relative(dir, packageRoot).split(sep).join('/')}`, zod: `^${version}` };
}

export async function planManifest(dir: string): Promise<ManifestPlan> {
  const file = join(dir, 'package.json');
  const before = existsSync(file) ? await readText(file) : NEW_MANIFEST;
  const manifest = parse(before, file);
  const added: string[] = [];
  const add = (table: keyof Manifest, name: string, value: string | undefined): void => {
    manifest[table] = { ...manifest[table], [name]: value };
    added.push(`${table}.${name}`);
  };

  const { test, dev } = manifest.scripts ?? {};
  if (test === undefined || NPM_PLACEHOLDER.test(test)) add('scripts', 'test', TEST_SCRIPT);
  if (dev === undefined) add('scripts', 'dev', 'polder dev');
  for (const [name, version] of Object.entries(wantedDependencies(dir))) {
    if (!DEPENDENCY_KINDS.some((kind) => manifest[kind]?.[name] !== undefined)) add('dependencies', name, version);
  }

  const indent = /^[ \t]+/m.exec(before)?.[0] ?? '  ';
  const text = `${JSON.stringify(manifest, null, indent)}\n`.replaceAll('\n', before.includes('\r\n') ? '\r\n' : '\n');
  return { text, added, keptTestScript: manifest.scripts?.test !== TEST_SCRIPT };
}
