import { defineConfig } from 'polder/config';

export default defineConfig({
  prices: { 'openai-chat/desk': { input: 1_000, output: 2_000 }, 'openai-chat/dear': { input: 2_000, output: 4_000 } },
});
