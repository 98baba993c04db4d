import { expect, it } from 'vitest';
import { stackLines } from '../../src/cli/reports/run-tree.js';
import { table } from '../../src/cli/terminal/output.js';

it('lines up a table by the columns that a terminal gives each character', () => {
  const rows = [
    ['ID', 'STATUS'],
    ['订单一', 'failed'],
    ['🚀', 'running'],
    ['e\u0301', ''],
    ['cafe\u0301', 'completed'],
  ];
  expect(table(rows).split('\n')).toEqual([
    'ID      STATUS',
    '订单一  failed',
    '🚀      running',
    'e\u0301',
    'cafe\u0301    completed',
  ]);
});

it("shows the author's frames of a stack from a worker that had Polder elsewhere", () => {
  const stack = [
    'TypeError: the node broke',
    '    at check (/my app/src/core/rules.ts:4:2)',
    '    at parse (/my app/node_modules/zod/index.js:1:1)',
    '    at work (/opt/our polder/dist/contracts/awaitable.js:29:12)',
    '    at run (/opt/our polder/dist/interpreter/enter.js:65:21)',
    '    at process (node:internal/process/task_queues:95:5)',
  ];
  expect(stackLines(stack.join('\n'))).toEqual(['    at check (/my app/src/core/rules.ts:4:2)']);
});
