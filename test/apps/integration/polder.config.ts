import { defineConfig } from 'polder/config';

const encrypted = process.env.PAYLOAD_KEY && (await import('../../../examples/deployment/encrypted.config.js')).default;

// With no cache, each prompt that goes by reference has to be fetched from its workflow.
export default defineConfig(encrypted ? { ...encrypted, promptCacheBytes: 1 } : {});
