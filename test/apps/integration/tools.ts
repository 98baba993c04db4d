import { trace } from '@opentelemetry/api';
import { tool } from 'polder';
import { z } from 'zod';

const input = z.object({ text: z.string() });

export const shout = tool({
  name: 'shout',
  description: 'Repeats the text.',
  input,
  effect: 'read',
  execute({ text }) {
    trace.getTracer('test').startSpan('inside the tool').end();
    return `${text}!`;
  },
});

export const whisper = tool({
  name: 'whisper',
  description: 'Repeats the text, in a local activity.',
  input,
  effect: 'read',
  local: true,
  execute: ({ text }) => `(${text})`,
});

export const stumble = tool({
  name: 'stumble',
  description: 'Fails each attempt, and quotes the text.',
  input,
  effect: 'idempotent',
  retries: 1,
  needsApproval: ({ text }) => text.startsWith('ask'),
  execute({ text }) {
    throw new Error(`Stumbled over ${text}`);
  },
});
