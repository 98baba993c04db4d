// The app's own tsconfig.json, which decides what its source means, in Node and in the workflow bundle alike.
import { dirname, join, resolve } from 'node:path';
import { createFilesMatcher, findTsconfig, parseTsconfig, type TsConfigResult } from 'get-tsconfig';
import { messageOf } from '../../core/failure.js';

/** With all that it extends. */
export type Tsconfig = TsConfigResult;

function standIn(dir: string): Tsconfig {
  const compilerOptions = { module: 'nodenext', experimentalDecorators: true, emitDecoratorMetadata: true } as const;
  return { path: join(dir, 'tsconfig.json'), config: { compilerOptions } };
}

const read = (path: string): Tsconfig => ({ path, config: parseTsconfig(path) });

/** A tsconfig.json may only list projects, as Vite's does. Then the one that compiles the file counts. */
function projectOf(root: Tsconfig, file: string): Tsconfig {
  const { references = [] } = root.config;
  if (references.length === 0 || createFilesMatcher(root)(file)) return root;
  const projects = references.map(({ path }) =>
    read(resolve(dirname(root.path), path, path.endsWith('.json') ? '' : 'tsconfig.json')),
  );
  return projects.find((project) => createFilesMatcher(project)(file)) ?? root;
}

/** The nearest one, in the file's folder or above it. */
export function tsconfigFor(file: string): Tsconfig {
  const dir = dirname(file);
  const path = findTsconfig(dir);
  if (!path) return standIn(dir);
  try {
    return projectOf(read(path), file);
  } catch (error) {
    // A production install often lacks the package that it extends, and most apps load without it.
    process.emitWarning(
      `${path} is ignored: ${messageOf(error)} Deploy what it extends, if the app needs its options.`,
    );
    return standIn(dir);
  }
}
