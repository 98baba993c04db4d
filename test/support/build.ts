import { execSync } from 'node:child_process';
import { readdirSync, statSync } from 'node:fs';
import { join } from 'node:path';
import type { TestProject } from 'vitest/node';

const changedAt = (path: string) => statSync(path, { throwIfNoEntry: false })?.mtimeMs ?? 0;

/** Builds dist/ unless it is newer than all of src/. A needless build would make every cached bundle stale. */
export default function setup({ config: { root } }: TestProject) {
  const sources = readdirSync(join(root, 'src'), { recursive: true, encoding: 'utf8' });
  const builtAt = changedAt(join(root, 'dist/index.js'));
  if (sources.every((file) => changedAt(join(root, 'src', file)) < builtAt)) return;
  execSync('npm run --silent build', { cwd: root, stdio: 'inherit' });
}
