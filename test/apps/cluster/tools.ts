import { tool } from 'polder';
import { z } from 'zod';

export const look = tool({
  name: 'look',
  description: 'Reads nothing.',
  input: z.object({}),
  effect: 'read',
  execute: () => 'seen',
});

export const pay = tool({
  name: 'pay',
  description: 'Pays, and loses the answer.',
  input: z.object({}),
  effect: 'once',
  execute(): string {
    throw new Error('The connection broke.');
  },
});
