import { execFile } from 'node:child_process';
import { join } from 'node:path';
import { promisify } from 'node:util';
import which from 'which';
import { projectRoot } from './folders.js';

/** A program from PATH, or else from its package on conda-forge, which is installed once. */
export async function findProgram(program: string, condaPackage: string, versionAndBuild = '') {
  const prefix = join(projectRoot, 'node_modules/.cache', condaPackage);
  const installed = join(prefix, 'bin', program);
  const found = which.sync(program, { nothrow: true }) ?? which.sync(installed, { nothrow: true });
  if (found) return found;
  const channel = ['--override-channels', '--channel', 'conda-forge'];
  const spec = condaPackage + versionAndBuild;
  await promisify(execFile)('micromamba', ['create', '--yes', '--prefix', prefix, ...channel, spec]);
  return installed;
}
