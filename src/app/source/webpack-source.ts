// Has Temporal's bundler read the app's source as Node does: the same compiler, options and files.
import { readFileSync } from 'node:fs';
import { join, sep } from 'node:path';
import type { BundleOptions } from '@temporalio/worker';
import { packageRoot } from '../../host/own-files.js';
import { swcOptions, TYPESCRIPT_FILE } from './compiler-options.js';
import { withEnumValues } from './const-enums.js';
import { textOfFile } from './module-imports.js';
import { importResolver, TEXT_FILE } from './resolve-import.js';
import type { Tsconfig } from './tsconfig.js';

export type WebpackConfiguration = Parameters<NonNullable<BundleOptions['webpackConfigHook']>>[0];
type Plugin = Extract<NonNullable<WebpackConfiguration['plugins']>[number], { apply: unknown }>;
export type Compiler = Parameters<Extract<Plugin, (...args: never[]) => unknown>>[0];
export type Compilation = InstanceType<Compiler['webpack']['Compilation']>;
type Rule = NonNullable<NonNullable<WebpackConfiguration['module']>['rules']>[number];

/** Temporal's own. With another, `for await` would take other turns, and open runs could order their commands differently. */
const TARGET = 'es2017';
const OWN_SOURCE = join(packageRoot, 'src') + sep;

/** Temporal's rule for TypeScript is left with Polder's source, and lends its loader to the app's. */
function withAppsOptions(rule: Rule, tsconfig: Tsconfig): Rule[] {
  const { loader } = (rule as { use?: { loader?: string } } | undefined)?.use ?? {};
  if (!loader?.includes('swc-loader')) return [rule];
  const use = ({ realResource = '' }: { realResource?: string }): { loader: string; options: object } => ({
    loader,
    options: swcOptions(tsconfig, realResource, readFileSync(realResource, 'utf8'), TARGET),
  });
  return [
    { ...(rule as object), include: OWN_SOURCE },
    { test: [TYPESCRIPT_FILE, /\.jsx$/], exclude: OWN_SOURCE, use },
  ];
}

function importsPlugin(tsconfig: Tsconfig): (compiler: Compiler) => void {
  const resolveImport = importResolver(tsconfig, 'browser');
  return (compiler) => {
    compiler.hooks.compilation.tap('polder.source', (compilation, { normalModuleFactory }) => {
      normalModuleFactory.hooks.beforeResolve.tap('polder.source', (wanted) => {
        const { issuer } = wanted.contextInfo;
        const { fileDependencies, missingDependencies } = compilation;
        const file = resolveImport(wanted.request, issuer, { fileDependencies, missingDependencies });
        // In a request, webpack takes these two for the start of a fragment and of a query.
        if (file) wanted.request = file.replace(/[#?]/g, '\0$&');
      });
      const { readResource } = compiler.webpack.NormalModule.getCompilationHooks(compilation);
      readResource.for(undefined).tap({ name: 'polder.source', stage: -1 }, (loading) => {
        const file = loading.resourcePath;
        if (!TEXT_FILE.test(file) && !TYPESCRIPT_FILE.test(file)) return undefined;
        loading.addDependency(file);
        return TEXT_FILE.test(file) ? textOfFile(file) : withEnumValues(file, textOfFile(file));
      });
    });
  };
}

export function withAppSource(config: WebpackConfiguration, tsconfig: Tsconfig): WebpackConfiguration {
  const { module = {}, plugins = [] } = config;
  const rules = (module.rules ?? []).flatMap((rule) => withAppsOptions(rule, tsconfig));
  return {
    ...config,
    module: { ...module, rules: [...rules, { test: TEXT_FILE, type: 'asset/source' }] },
    plugins: [...plugins, importsPlugin(tsconfig)],
  };
}
