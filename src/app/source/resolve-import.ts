// Which file an import in the app's source names, by TypeScript's rules. Packages are left to Node and to webpack.
import fs from 'node:fs';
import { isBuiltin } from 'node:module';
import { dirname, isAbsolute, join, relative, resolve } from 'node:path';
import enhancedResolve, { type ResolveContext } from 'enhanced-resolve';
import { createPathsMatcher } from 'get-tsconfig';
import { AgentError, messageOf } from '../../core/failure.js';
import { TYPESCRIPT_FILE } from './compiler-options.js';
import { DECLARATION_FILE, standsAlone } from './const-enums.js';
import type { Tsconfig } from './tsconfig.js';

/** Such a file's default export is its text. */
export const TEXT_FILE: RegExp = /\.(md|txt)$/;

const RELATIVE = /^\.\.?(\/|$)/;
/** An app gets the copy of these that is running, wherever its `paths` point. */
const PROVIDED = /^(polder|@temporalio\/workflow)(\/|$)/;

/** `seen` is told of each path that decided the answer. */
export type ImportResolver = (request: string, issuer: string, seen?: ResolveContext) => string | undefined;

export function isInPackage(file: string): boolean {
  return /[/\\]node_modules[/\\]/.test(file);
}

/** `rootDirs` are laid over each other, so a path in one of them also names the same place in the others. */
function inEveryRoot(path: string, roots: readonly string[]): string[] {
  const places = roots.map((root) => relative(root, path)).filter((place) => !place.startsWith('..'));
  return [path, ...places.flatMap((place) => roots.map((root) => join(root, place)))];
}

function declarationFiles(path: string): string[] {
  return [path.replace(/(\.([cm]?)js)?$/, '.d.$2ts'), `${path}/index.d.ts`];
}

function aliasMatcher(tsconfig: Tsconfig): ReturnType<typeof createPathsMatcher> {
  try {
    return createPathsMatcher(tsconfig);
  } catch (error) {
    throw new AgentError('InvalidApp', `The paths of ${tsconfig.path} are not valid: ${messageOf(error)}`);
  }
}

/** `condition` chooses among the `imports` of a package.json. */
export function importResolver(tsconfig: Tsconfig, condition: 'node' | 'browser'): ImportResolver {
  const { rootDirs = [], customConditions = [], moduleSuffixes = [''] } = tsconfig.config.compilerOptions ?? {};
  const roots = rootDirs.map((root) => resolve(dirname(tsconfig.path), root));
  const aliasesOf = aliasMatcher(tsconfig);
  const suffixed = (...extensions: string[]): string[] =>
    extensions.flatMap((extension) => moduleSuffixes.map((suffix) => suffix + extension));
  const findFile = enhancedResolve.create.sync({
    // The default file system remembers for seconds what it has seen.
    fileSystem: new enhancedResolve.CachedInputFileSystem(fs, 0),
    conditionNames: [...customConditions, condition, 'import', 'require'],
    extensions: suffixed('.ts', '.tsx', '.js', '.jsx', '.mts', '.cts', '.mjs', '.cjs', '.json'),
    extensionAlias: {
      '.js': suffixed('.ts', '.tsx', '.js', '.jsx'),
      '.jsx': suffixed('.tsx', '.jsx'),
      '.mjs': suffixed('.mts', '.mjs'),
      '.cjs': suffixed('.cts', '.cjs'),
    },
  });

  function candidates(request: string, folder: string): string[] {
    if (RELATIVE.test(request)) return roots.length > 0 ? inEveryRoot(resolve(folder, request), roots) : [request];
    if (isAbsolute(request) || isBuiltin(request) || PROVIDED.test(request)) return [];
    // By its folder, a package would be loaded past its `exports`, and so maybe twice.
    const aliases = (aliasesOf?.(request) ?? []).filter((path) => !path.endsWith(`node_modules/${request}`));
    return request.startsWith('#') || TEXT_FILE.test(request) ? [...aliases, request] : aliases;
  }

  return (request, issuer, seen = {}) => {
    if (!isAbsolute(issuer) || (isInPackage(issuer) && !TYPESCRIPT_FILE.test(issuer))) return undefined;
    // Vite's way to import text, so that a test under Vitest can load the same file.
    const paths = candidates(request.replace(/(?<=\.(md|txt))\?raw$/, ''), dirname(issuer));
    for (const candidate of [...paths, ...paths.flatMap(declarationFiles)]) {
      try {
        const file = (findFile({}, dirname(issuer), candidate, seen) || '').replaceAll('\0', '');
        if (DECLARATION_FILE.test(file) ? standsAlone(file, fs.readFileSync(file, 'utf8')) : file) return file;
      } catch {
        // The next may be there. If none is, Node or webpack says so.
      }
    }
    return undefined;
  };
}
