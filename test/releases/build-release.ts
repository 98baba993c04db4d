// An earlier release of Polder, built from git with the dependencies that it had then.
import { execFile } from 'node:child_process';
import { existsSync, mkdirSync, mkdtempSync, renameSync, rmSync } from 'node:fs';
import { join, resolve } from 'node:path';
import { fileURLToPath } from 'node:url';
import { promisify } from 'node:util';

const run = promisify(execFile);

export const projectRoot = resolve(fileURLToPath(new URL('../..', import.meta.url)));

async function requireCommit(commit: string) {
  try {
    await run('git', ['cat-file', '-e', `${commit}^{commit}`], { cwd: projectRoot });
  } catch (cause) {
    throw new Error(
      `The release's commit ${commit} is not in this checkout. If the clone is shallow, run "git fetch --unshallow".`,
      { cause },
    );
  }
}

/** Gives the folder of the built package. The build is kept until the next `npm ci`. */
export async function buildRelease(commit: string) {
  const cache = join(projectRoot, 'node_modules/.cache/polder-releases');
  const folder = join(cache, commit);
  if (existsSync(folder)) return folder;

  await requireCommit(commit);
  mkdirSync(cache, { recursive: true });
  // Built beside its place, so that a build that was cut short is never taken for a whole one.
  const draft = mkdtempSync(`${folder}-draft-`);
  try {
    await run('git', ['archive', '--output', join(draft, 'source.tar'), commit], { cwd: projectRoot });
    await run('tar', ['-xf', 'source.tar'], { cwd: draft });
    await run('npm', ['ci', '--include=dev', '--ignore-scripts', '--prefer-offline', '--no-audit'], { cwd: draft });
    await run('npm', ['run', 'build'], { cwd: draft });
    // Another process may have finished the same build meanwhile.
    if (!existsSync(folder)) renameSync(draft, folder);
  } finally {
    rmSync(draft, { recursive: true, force: true });
  }
  return folder;
}
