import { expect, it } from 'vitest';
import { standsAlone, withEnumValues } from '../../src/app/source/const-enums.js';

it.each([
  'export default function pay(): void;',
  "export * from './more';",
  'export declare enum Real { A }',
  'export declare namespace pay { function now(): void }',
  'export declare const rate: number;',
])('declarations with "%s" describe another file, which an import must get', (more) => {
  const enums = 'export declare const enum Mode { A }\nexport interface Row { mode: Mode }\n';
  expect([standsAlone('pay.d.ts', enums), standsAlone('pay.d.ts', enums + more)]).toEqual([true, false]);
});

it('an enum is exported by a list too, without the types in it', () => {
  const declarations = 'declare const enum Mode { A }\ntype Row = Mode[];\nexport { Mode as Kind, Row };';
  expect(withEnumValues('modes.d.ts', declarations).replace(/\s+/g, ' ')).toBe(
    'const enum Mode { A } export { Mode as Kind }; ',
  );
});

it('leaves the words of a prompt alone', () => {
  const source = 'export const prompt = `Explain:\ndeclare const enum Mode { A }`;';
  expect(withEnumValues('prompt.ts', source)).toBe(source);
});
