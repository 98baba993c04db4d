import { tool } from 'polder';
import { z } from 'zod';

const OPERATIONS = {
  add: (a: number, b: number) => a + b,
  subtract: (a: number, b: number) => a - b,
  multiply: (a: number, b: number) => a * b,
  divide: (a: number, b: number) => a / b,
};

export const calculator = tool({
  name: 'calculator',
  description: 'Add, subtract, multiply or divide two numbers.',
  input: z.object({ operation: z.enum(['add', 'subtract', 'multiply', 'divide']), a: z.number(), b: z.number() }),
  output: z.number(),
  effect: 'read',
  execute: ({ operation, a, b }) => OPERATIONS[operation](a, b),
});
