// `polder` brings the code that describes schemas of `zod/mini` and `zod/v3`. Each run would evaluate it, and much of
// zod with it, so a workflow bundle has it only if it has such schemas.
import { promisify } from 'node:util';
import { ownModule } from '../host/own-files.js';
import type { Compiler } from './source/webpack-source.js';

/** Each converter, and the file of zod's that shows that it is needed. */
const CONVERTERS = new Map([
  [ownModule('zod/mini'), /[/\\]zod[/\\]v4[/\\]mini[/\\]schemas\.c?js$/],
  [ownModule('zod/v3'), /[/\\]zod[/\\](v3[/\\]types|lib[/\\](types|index))\.[cm]?js$/],
]);

/** The converters are empty at first, and are built again once all else is known. */
export function zodEntriesPlugin(compiler: Compiler): void {
  const { NormalModule } = compiler.webpack;
  const unused = new Set(CONVERTERS.keys());
  compiler.hooks.compilation.tap('polder.zod', (compilation) => {
    NormalModule.getCompilationHooks(compilation)
      .readResource.for(undefined)
      .tap({ name: 'polder.zod', stage: -2 }, ({ resourcePath }) =>
        unused.has(resourcePath) ? 'export {};' : undefined,
      );
  });
  compiler.hooks.finishMake.tapPromise('polder.zod', async (compilation) => {
    const modules = [...compilation.modules].filter((module) => module instanceof NormalModule);
    for (const [file, sign] of CONVERTERS) {
      const converter = modules.find(({ resource }) => resource === file);
      if (!converter || !modules.some(({ resource }) => sign.test(resource))) continue;
      unused.delete(file);
      await promisify(compilation.rebuildModule.bind(compilation))(converter);
    }
  });
}
