// What `import` and `require` give one of the app's files in Node.
import { readFileSync } from 'node:fs';
import { createRequire, isBuiltin } from 'node:module';
import { isAbsolute } from 'node:path';
import { fileURLToPath } from 'node:url';
import { isModuleNamespaceObject } from 'node:util/types';
import type { Jiti } from 'jiti';
import { decodeText } from '../../host/files.js';
import { importResolver, TEXT_FILE } from './resolve-import.js';
import type { Tsconfig } from './tsconfig.js';

type Exports = Record<string, unknown>;
type Imports = [require: (request: string) => unknown, dynamicImport: (request: string) => Promise<unknown>];

const nodeRequire = createRequire(import.meta.url);

export function textOfFile(file: string): string {
  return decodeText(readFileSync(file));
}

/**
 * CommonJS exports as tsc's own output sees them. Node's `import` finds only the names that it can read from the
 * source, which for lodash is none, and `import * as name` could not be called.
 */
function asNamespace(exports: unknown, ownDefault: boolean): unknown {
  const members = Object(exports) as Exports;
  const namespace: object = typeof exports === 'function' ? (exports.bind(undefined) as object) : {};
  const names = members === exports ? Object.getOwnPropertyNames(members) : [];
  for (const name of names.filter((name) => name !== 'default')) {
    const enumerable = Object.prototype.propertyIsEnumerable.call(members, name);
    Object.defineProperty(namespace, name, { get: () => members[name], enumerable });
  }
  const value = ownDefault && members.__esModule && 'default' in members ? members.default : exports;
  return Object.defineProperty(namespace, 'default', { value, enumerable: true });
}

/** Gives a file its two ways to import, from the jiti that runs it. */
export function moduleImports(tsconfig: Tsconfig): (issuer: string, jiti: Jiti) => Imports {
  const resolveImport = importResolver(tsconfig, 'node');
  // Under Node's own rules the default import is all of `module.exports`.
  const ownDefault = !/^node/i.test(tsconfig.config.compilerOptions?.module ?? '');

  return (issuer, jiti) => {
    const fileOf = (request: string): string => resolveImport(request, issuer) ?? request;
    const load = (file: string): unknown => (TEXT_FILE.test(file) ? textOfFile(file) : jiti(file));

    function isCommonJs(file: string, { default: exports }: Exports): boolean {
      if (isBuiltin(file)) return false;
      const url = String(jiti.esmResolve(file, { try: true }));
      return url.startsWith('file:') && nodeRequire.cache[fileURLToPath(url)]?.exports === exports;
    }

    async function dynamicImport(request: string): Promise<unknown> {
      const file = fileOf(String(request));
      if (TEXT_FILE.test(file)) return { default: textOfFile(file) };
      if (isAbsolute(file) && file.endsWith('.json')) return asNamespace(nodeRequire(file), false);
      const loaded = await jiti.import<Exports | undefined>(file);
      if (loaded && isModuleNamespaceObject(loaded))
        return 'default' in loaded && isCommonJs(file, loaded) ? asNamespace(loaded.default, ownDefault) : loaded;
      // A file of the app's own that has `export =`.
      return isAbsolute(file) && !loaded?.__esModule ? asNamespace(loaded, false) : loaded;
    }

    const { cache, extensions, main, resolve } = jiti;
    const require = Object.assign((request: string) => load(fileOf(request)), { cache, extensions, main, resolve });
    return [require, dynamicImport];
  };
}
