// The model thinks, acts, and thinks again about what it saw.
import { agent, reActStrategy } from 'polder';
import { z } from 'zod';
import { calculateSum, getTransactions } from './tools.js';

// #region agent
export const banking = agent({
  name: 'banking',
  input: z.string().min(1),
  model: 'demo/banker',
  systemPrompt: 'You answer questions about a bank account. Use the tools for every figure.',
  tools: [getTransactions, calculateSum],
  strategy: reActStrategy({ name: 'banking', reasoningInterval: 1 }),
});
// #endregion
