import { tool } from 'polder';
import { z } from 'zod';

export const measure = tool({
  name: 'measure',
  description: 'The length of a text.',
  input: z.object({ text: z.string() }),
  effect: 'read',
  execute({ text }) {
    if (text.length % 5 === 0) throw new Error('It slipped.');
    return text.length;
  },
});
