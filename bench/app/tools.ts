import { randomBytes } from 'node:crypto';
import { tool } from 'polder';
import { z } from 'zod';

export const fetchPage = tool({
  name: 'fetch_page',
  description: 'Fetches a page.',
  input: z.object({ turn: z.number(), bytes: z.number() }),
  effect: 'read',
  execute: ({ bytes }) => randomBytes(bytes / 2).toString('hex'),
});
