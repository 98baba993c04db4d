// Two apps that between them use what a tsconfig.json can ask for. Each reports what its features came to,
// from a node and from a tool.
const shared = (types: string) => ({
  'tools.ts': `import { tool } from 'polder';
    import { z } from 'zod';
    import { report } from '${types}';
    export const inTool = tool({ name: 'in_tool', description: '', input: z.object({}), effect: 'read', execute: report });`,
  'agents.ts': `import { agent, node } from 'polder';
    import { z } from 'zod';
    import { report } from '${types}';
    import { inTool } from './tools';
    const both = node('both', async (_: string, ctx) => ({ node: report(), tool: await ctx.callTool(inTool, {}) }));
    export const features = agent({ name: 'features', input: z.string(), strategy: both });`,
});

export const bundlerProject = {
  files: {
    ...shared('@/report'),
    'package.json': JSON.stringify({ type: 'module', imports: { '#own/*': './src/own/*.js' } }),
    'tsconfig.json': '{ "files": [], "references": [{ "path": "./tsconfig.app.json" }] }',
    'tsconfig.app.json': `{
      // Comments and a last comma are allowed here.
      "extends": "./config/base.json",
      "compilerOptions": { "jsx": "react", "jsxFactory": "h", "rootDirs": ["src", "generated"], },
    }`,
    'config/base.json': JSON.stringify({
      compilerOptions: {
        target: 'es2022',
        lib: ['esnext', 'dom'],
        module: 'preserve',
        types: ['polder/text'],
        skipLibCheck: true,
        paths: { '@/*': ['../missing/*', '../src/*'] },
      },
    }),
    'generated/version.ts': 'export const version = 7;',
    'src/own/word.ts': `export const word = 'imports';`,
    'src/twin.ts': `export const twin = 'source';`,
    'src/twin.js': `export const twin = 'stale output';`,
    'src/kinds/index.ts': `export { Size, Colour, Shape } from './kinds';\nexport * from './more.mjs';`,
    'src/kinds/kinds.ts': `export const enum Size { Small = 1, Large = Small * 10 }
      export enum Colour { Red = 'red' }
      export interface Shape { sides: number }`,
    'src/kinds/more.mts': 'export namespace Rates { export const vat = 21; }',
    'src/view.tsx': `declare global { namespace JSX { interface IntrinsicElements { b: object } } }
      const h = (tag: string, _: unknown, text: string) => \`<\${tag}>\${text}</\${tag}>\`;
      export const view = <b>bold</b>;`,
    'src/data.json': '{ "default": "a field", "rate": 3 }',
    'src/prompt.md': '\ufeff# Be `brief`\n\nimport nothing from "here"; ${not} 简短\n',
    'src/note.txt': '',
    'src/report.ts': `import { word } from '#own/word';
      import { Colour, Rates, Shape, Size } from '@/kinds';
      import prompt from '@/prompt.md';
      import data from './data.json' with { type: 'json' };
      import note from './note.txt';
      import { twin } from './twin';
      import { version } from './version';
      import { view } from './view.js';
      const doubled = (method: () => number, { kind }: ClassMethodDecoratorContext) => () => kind.length * method();
      class Box { unset?: number; accessor size = Size.Large; @doubled count() { return 2; } }
      function disposed() {
        const seen: string[] = [];
        { using _ = { [Symbol.dispose]: () => void seen.push('disposed') }; }
        return seen;
      }
      const shape: Shape = { sides: Rates.vat };
      export const report = () => ({
        word, twin, version, view, prompt, note, data: { ...data }, shape, colour: Colour.Red, disposed: disposed(),
        size: new Box().size, count: new Box().count(), definesFields: 'unset' in new Box(),
      });`,
  },
  report: {
    word: 'imports',
    twin: 'source',
    version: 7,
    view: '<b>bold</b>',
    prompt: '# Be `brief`\n\nimport nothing from "here"; ${not} 简短\n',
    note: '',
    data: { default: 'a field', rate: 3 },
    shape: { sides: 21 },
    colour: 'red',
    disposed: ['disposed'],
    size: 10,
    count: 12,
    definesFields: true,
  },
};

/** As NestJS makes one. */
export const commonJsProject = {
  files: {
    ...shared('src/report'),
    'package.json': '{}',
    'tsconfig.json': JSON.stringify({
      compilerOptions: {
        target: 'es2021',
        module: 'commonjs',
        moduleResolution: 'node10',
        baseUrl: '.',
        ignoreDeprecations: '6.0',
        esModuleInterop: false,
        experimentalDecorators: true,
        emitDecoratorMetadata: true,
        resolveJsonModule: true,
        jsx: 'react-jsx',
        jsxImportSource: 'markup',
        strict: false,
        skipLibCheck: true,
        types: ['polder/text'],
      },
    }),
    'node_modules/callable/index.js': `module.exports = Object.assign(() => 'called', { ['hid' + 'den']: 'found' });`,
    'node_modules/callable/index.d.ts': `declare function f(): string;\ndeclare namespace f { const hidden: string }\nexport = f;`,
    'node_modules/compiled/index.js': `exports.__esModule = true;\nexports.default = 'its default';`,
    'node_modules/compiled/index.d.ts': 'declare const text: string;\nexport default text;',
    'node_modules/markup/jsx-runtime.js': 'exports.jsx = (tag, { children }) => `${tag}: ${children}`;',
    'node_modules/markup/jsx-runtime.d.ts': 'export namespace JSX { interface IntrinsicElements { b: object } }',
    'src/view.tsx': 'export const view = <b>bold</b>;',
    'src/data.json': '{ "rate": 3 }',
    'src/prompt.md': 'Be brief.',
    'src/leaf.ts': `import compiled from 'compiled';\nexport const leaf = compiled;`,
    'src/legacy.ts': `import callable = require('callable');
      import { leaf } from 'src/leaf';
      import prompt from './prompt.md';
      namespace legacy { export const text = [callable(), leaf, prompt]; }
      export = legacy;`,
    'src/levels.ts': '\ufeffexport declare const enum Level { Low = 1, High = Low * 5 }',
    'src/codes.d.ts': `/** See {@link Row}. */
      export const enum Code { /** As in {@link Row}. */ Paid = 'paid' }
      export interface Row { code: Code }`,
    'src/report.ts': `import * as callable from 'callable';
      import { Code } from 'src/codes';
      import { Level } from './levels';
      import { hidden } from 'callable';
      import compiled from 'compiled';
      import * as data from './data.json';
      import * as legacy from './legacy';
      import { view } from './view';
      const marked: string[] = [];
      const mark = (_: object, name: string, index?: unknown) => void marked.push(typeof index === 'number' ? \`\${name}(\${index})\` : name);
      class Service { @mark unset: number; run(@mark id: string) { return id; } }
      export const report = () => ({
        called: callable(), hidden, compiled, rate: data.rate, text: legacy.text, view, marked, definesFields: 'unset' in new Service(),
        declared: [Level.High, Code.Paid],
      });`,
  },
  report: {
    called: 'called',
    hidden: 'found',
    compiled: 'its default',
    rate: 3,
    text: ['called', 'its default', 'Be brief.'],
    view: 'b: bold',
    marked: ['unset', 'run(0)'],
    definesFields: false,
    declared: [5, 'paid'],
  },
};
