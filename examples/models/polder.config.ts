import { defineConfig } from 'polder/config';
import { echoAdapter } from './echo-adapter.js';

// #region config
export default defineConfig({
  providers: {
    // Changes to a built-in provider.
    anthropic: { maxConcurrency: 8, idleTimeout: '1 minute' },
    // A server of your own, for models such as vllm/qwen3. VLLM_BASE_URL says where it is.
    vllm: { requiresKey: false, dialect: { alternatingRoles: true } },
    // A second account, with the key in TEAM_B_API_KEY.
    'team-b': { like: 'deepseek', baseUrl: 'https://api.deepseek.com' },
    echo: { adapter: echoAdapter },
  },
  fallbacks: { 'vllm/qwen3': ['deepseek/deepseek-flash'] },
  // Made-up figures for a million tokens.
  prices: { 'vllm/qwen3': { input: 1, cachedInput: 0.1, output: 4 } },
  demo: ({ node }) => (node.endsWith('/ask') ? 'This is the offline demo, which has one answer.' : undefined),
});
// #endregion
