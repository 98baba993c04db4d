import { agent, singleRunStrategy } from 'polder';
import { z } from 'zod';
import { findOrder } from '@/shop.tools';
import systemPrompt from './prompts/support.md';

export const support = agent({
  name: 'support',
  input: z.string(),
  model: 'demo/support',
  systemPrompt,
  tools: [findOrder],
  strategy: singleRunStrategy(),
});
