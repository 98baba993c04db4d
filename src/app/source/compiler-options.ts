// A tsconfig's options in the terms of swc, which compiles the app for Node and for the workflow bundle.
import type { JscTarget, Options, ReactConfig } from '@swc/core';
import type { Tsconfig } from './tsconfig.js';

type CompilerOptions = NonNullable<Tsconfig['config']['compilerOptions']>;

export const TYPESCRIPT_FILE: RegExp = /\.([cm]?ts|tsx)$/;

/** `import name = require(…)` and `export =`, which an ES module cannot express. */
const COMMONJS_SYNTAX = /^\s*((export\s+)?import\s+[\w$]+\s*=\s*require\s*\(|export\s*=)/m;
const TARGET_WITHOUT_FIELDS = /^es(3|5|6|201\d|202[01])$/i;

/** Where tsc would leave JSX to a framework, it gets the automatic runtime, as in those frameworks. */
function jsxOptions({ jsx, jsxFactory, jsxFragmentFactory, jsxImportSource }: CompilerOptions): ReactConfig {
  const shared = { development: false, throwIfNamespace: false };
  return jsx === 'react'
    ? { ...shared, runtime: 'classic', pragma: jsxFactory, pragmaFrag: jsxFragmentFactory }
    : { ...shared, runtime: 'automatic', importSource: jsxImportSource };
}

/** `target` is what will run the code. The tsconfig's own target only decides what class fields mean. */
export function swcOptions({ config }: Tsconfig, file: string, source: string, target: JscTarget): Options {
  const options = config.compilerOptions ?? {};
  const { experimentalDecorators = false, emitDecoratorMetadata = false } = options;
  const isTypeScript = TYPESCRIPT_FILE.test(file);
  return {
    swcrc: false,
    sourceMaps: true,
    module: { type: isTypeScript && COMMONJS_SYNTAX.test(source) ? 'commonjs' : 'es6' },
    jsc: {
      target,
      parser: isTypeScript
        ? { syntax: 'typescript', tsx: file.endsWith('x'), decorators: true }
        : { syntax: 'ecmascript', jsx: true, decorators: true },
      transform: {
        ...(experimentalDecorators
          ? { legacyDecorator: true, decoratorMetadata: emitDecoratorMetadata }
          : { decoratorVersion: '2023-11' }),
        useDefineForClassFields: options.useDefineForClassFields ?? !TARGET_WITHOUT_FIELDS.test(options.target ?? ''),
        react: jsxOptions(options),
      },
    },
  };
}
