import { defineConfig } from 'polder/config';

export default defineConfig({
  heartbeatTimeout: Number(process.env.HEARTBEAT_TIMEOUT_MS) || undefined,
  providers: { 'openai-chat': { idleTimeout: '20s' } },
});
