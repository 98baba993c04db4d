import { defineConfig } from 'polder/config';

export default defineConfig({
  // Each kill costs its calls this long.
  heartbeatTimeout: '8s',
  // A stalled stream is given up soon, and a call outlasts any streak of bad luck.
  providers: { 'openai-chat': { idleTimeout: '3s', maxAttempts: 30 } },
});
