import { createAmazonBedrock } from '@ai-sdk/amazon-bedrock';
import type { ModelParams } from 'polder';
import { defineConfig, fromAiSdk } from 'polder/config';

// #region ai-sdk
export default defineConfig({
  providers: {
    // For models such as bedrock/eu.anthropic.claude-sonnet-4-6.
    bedrock: { adapter: fromAiSdk(createAmazonBedrock({ region: 'eu-west-1' })) },
  },
});
// #endregion

// #region hosted
export const params: ModelParams = {
  providerOptions: {
    openai: { tools: [{ type: 'web_search' }] },
    anthropic: { tools: [{ type: 'web_search_20250305', name: 'web_search', max_uses: 3 }] },
  },
};
// #endregion
