import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import type { Tool } from '@modelcontextprotocol/client';
import fc from 'fast-check';
import ts from 'typescript';
import { expect, it } from 'vitest';
import { schemaType } from '../../src/mcp/schema-type.js';
import { planTools, recipeIn, toolFileSource, type Recipe } from '../../src/mcp/tool-file.js';
import { tempFolder } from '../support/folders.js';

const recipe: Recipe = { server: { name: 'my-shop', command: 'never-started', args: ['a\u2028b'] } };
const sourceOf = (listing: Tool[]) => toolFileSource(recipe, planTools(recipe, listing));

/** What the file declares, with a stand-in for `polder/mcp`. */
function declared(source: string) {
  const compilerOptions = { module: ts.ModuleKind.CommonJS, target: ts.ScriptTarget.ES2022 };
  const plain = source.replace(', import.meta.url);', ');');
  const { outputText, diagnostics } = ts.transpileModule(plain, { compilerOptions, reportDiagnostics: true });
  expect(diagnostics).toEqual([]);
  const exports: Record<string, Record<string, Record<string, string>>> = {};
  new Function('exports', 'require', outputText)(exports, () => ({
    mcpServer: () => ({ tool: (own: object) => own }),
  }));
  return Object.values(exports.myShopTools!);
}

const awkward = fc.oneof(
  fc.string({ unit: 'binary' }),
  fc.constantFrom('__proto__', 'constructor', 'default', 'a.b', 'a_b', 'a b', '9', '', 'x'.repeat(200), '搜索', '获取'),
  fc.constantFrom('*/ throw 1; /*', '`${1}`', '"\\', "'", '\n', '\u2028', '\u202e', '@ts-nocheck', '$&'),
);

it('gives back every name, description and schema as data, in whatever order they were listed', () => {
  const tools = fc.uniqueArray(fc.tuple(awkward, awkward, awkward), { minLength: 1, selector: ([name]) => name });
  fc.assert(
    fc.property(tools, (words) => {
      const listing = words.map(([name, description, field]): Tool => {
        const properties = { [field]: { enum: [description], description } };
        return { name, description, inputSchema: { type: 'object', properties, required: [field] } };
      });
      const source = sourceOf(listing);
      expect(sourceOf(listing.toReversed())).toBe(source);
      expect(recipeIn(source)).toEqual(recipe);
      const found = declared(source);
      expect(new Set(found.map(({ name }) => name)).size).toBe(listing.length);
      for (const { name, mcpName = name, description, inputSchema } of found) {
        expect(name).toMatch(/^[a-zA-Z][\w-]{0,63}$/);
        const listed = listing.find((each) => each.name === mcpName)!;
        expect(JSON.stringify([description, inputSchema])).toBe(
          JSON.stringify([listed.description, listed.inputSchema]),
        );
      }
    }),
    { seed: 9, numRuns: 40 },
  );
});

it('names a tool that the server does not have', () => {
  const listing: Tool[] = [{ name: 'refund', inputSchema: { type: 'object' } }];
  expect(() => planTools({ ...recipe, approve: ['refnd'] }, listing)).toThrow('Did you mean "refund"?');
});

it('types arguments by their JSON Schema', () => {
  const type = schemaType({
    type: 'object',
    $defs: { tree: { properties: { label: { type: 'string' }, children: { items: { $ref: '#/$defs/tree' } } } } },
    properties: {
      id: { type: 'integer' },
      size: { enum: ['S', 'M', -1] },
      note: { type: ['string', 'null'] },
      'odd name': { anyOf: [{ type: 'boolean' }, { type: 'array', items: { type: ['number', 'string'] } }] },
      point: { type: 'array', prefixItems: [{ type: 'number' }, { type: 'number' }], minItems: 1, items: false },
      labels: { type: 'object', additionalProperties: { type: 'string' } },
      both: { allOf: [{ properties: { a: { const: 1 } }, required: ['a'] }, { properties: { b: { const: 2 } } }] },
      tree: { $ref: '#/$defs/tree' },
      elsewhere: { $ref: 'other.json' },
    },
    required: ['id'],
  });
  const accepted = [
    `{ id: 1 }`,
    `{ id: 1, size: -1, note: null, 'odd name': [1, 'a'], point: [1], labels: { a: 'b' }, both: { a: 1, b: 2 } }`,
    `{ id: 1, tree: { label: 'a', children: [{ label: 'b' }] }, elsewhere: 5 }`,
  ];
  const refused = [
    'size: "L"',
    'note: 1',
    'point: [1, 2, 3]',
    'labels: { a: 1 }',
    'both: { b: 2 }',
    'tree: { label: 1 }',
  ];
  const file = join(tempFolder(), 'uses.ts');
  const lines = [
    `type Args = ${type};`,
    ...accepted.map((value) => `(${value}) satisfies Args;`),
    ...['{}', '{ id: 1, typo: 1 }', ...refused.map((field) => `{ id: 1, ${field} }`)].map(
      (value) => `// @ts-expect-error\n(${value}) satisfies Args;`,
    ),
  ];
  writeFileSync(file, lines.join('\n'));
  const program = ts.createProgram([file], { strict: true, lib: ['lib.es5.d.ts'], types: [], skipLibCheck: true });
  expect(ts.getPreEmitDiagnostics(program).map(({ messageText }) => messageText)).toEqual([]);
});

it('ends on references that multiply', () => {
  const level = (next: number) => ({ properties: { a: { $ref: `#/$defs/${next}` }, b: { $ref: `#/$defs/${next}` } } });
  const $defs = Object.fromEntries(Array.from({ length: 50 }, (_, index) => [index, level(index + 1)]));
  expect(schemaType({ $defs, $ref: '#/$defs/0' }).length).toBeLessThan(200_000);
});
