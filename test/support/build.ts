import { execSync } from 'node:child_process';
import { readdirSync, statSync } from 'node:fs';
import { join } from 'node:path';
import type { TestProject } from 'vitest/node';

const changedAt = (path: string) => statSync(path, { throwIfNoEntry: false })?.mtimeMs ?? 0;

/** Builds dist/ unless it is newer than all that it is made from. A needless build would make every cached bundle stale. */
export default function setup({ config: { root } }: TestProject) {
  const inSrc = readdirSync(join(root, 'src'), { recursive: true, encoding: 'utf8' }).map((file) => join('src', file));
  // The studio has its libraries inside it.
  const sources = [...inSrc, 'scripts/build-studio.js', 'package-lock.json'];
  const builtAt = Math.min(...['dist/index.js', 'dist/studio/licences.txt'].map((file) => changedAt(join(root, file))));
  if (sources.every((file) => changedAt(join(root, file)) < builtAt)) return;
  execSync('npm run --silent build', { cwd: root, stdio: 'inherit' });
}
