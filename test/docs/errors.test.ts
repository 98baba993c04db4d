import { readFileSync } from 'node:fs';
import { expect, it } from 'vitest';

it('documents every error code', () => {
  const union = /export type ErrorCode =([^;]+);/.exec(readFileSync('src/core/failure.ts', 'utf8'))![1]!;
  const codes = [...union.matchAll(/'(\w+)'/g)].map(([, code]) => code);
  const firstCells = readFileSync('docs/errors.md', 'utf8')
    .match(/^\|[^|]+/gm)!
    .join();
  expect(codes).toContain('NodeFailed');
  expect(codes.filter((code) => !firstCells.includes(`\`${code}\``))).toEqual([]);
});
