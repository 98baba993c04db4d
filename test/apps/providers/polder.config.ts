import { defineConfig } from 'polder/config';

export default defineConfig({
  providers: { gemini: { idleTimeout: '1s' }, ollama: { maxAttempts: 2 } },
  prices: { 'deepseek/priced': { input: 10_000, output: 10_000 } },
  fallbacks: { 'anthropic/down': ['deepseek/priced'] },
});
