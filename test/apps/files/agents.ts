import { agent, conversationStrategy, singleRunStrategy } from 'polder';
import { z } from 'zod';
import { preview } from './tools.js';

const common = { input: z.string(), model: 'openai/gpt-5' as const, tools: [preview] };

export const clerk = agent({ name: 'clerk', ...common, strategy: singleRunStrategy() });
export const desk = agent({ name: 'desk', ...common, strategy: conversationStrategy() });
