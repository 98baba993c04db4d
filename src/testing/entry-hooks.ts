// Node's module hooks for `polder/register`.
import type { LoadHook } from 'node:module';
import { dirname } from 'node:path';
import { fileURLToPath } from 'node:url';

const IMPORTER = new URL('../app/source/import-modules.js', import.meta.url).href;

/** A TypeScript file is run, with all that it imports, as a worker would load it. It exports nothing to Node. */
export const load: LoadHook = (url, context, next) => {
  if (!/^file:.*\.([cm]?ts|tsx)$/.test(url)) return next(url, context);
  const file = fileURLToPath(url);
  const source = `
    import { createImporter } from ${JSON.stringify(IMPORTER)};
    await (await createImporter(${JSON.stringify(dirname(file))}))(${JSON.stringify(file)});`;
  return { format: 'module', source, shortCircuit: true };
};
