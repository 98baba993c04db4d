import { defineConfig } from 'polder/config';

// Tests that kill a worker wait this long.
export default defineConfig({ heartbeatTimeout: '8s' });
