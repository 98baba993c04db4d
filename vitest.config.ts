import { fileURLToPath } from 'node:url';
import { defineConfig } from 'vitest/config';

const src = fileURLToPath(new URL('src', import.meta.url));
const SERVER_TESTS = 'test/**/*.server.test.ts';
const SLOW_TESTS = 'test/**/*.slow.test.ts';
// Vitest runs a project's global setup only if one of its files is selected.
const globalSetup = 'test/support/global-setup.ts';

export default defineConfig({
  resolve: {
    alias: [
      { find: /^polder$/, replacement: `${src}/index.ts` },
      { find: /^polder\/(.+)$/, replacement: `${src}/$1.ts` },
    ],
  },
  test: {
    setupFiles: 'test/support/setup.ts',
    maxWorkers: 2,
    testTimeout: 120_000,
    hookTimeout: 120_000,
    expect: { poll: { timeout: 60_000, interval: 100 } },
    projects: [
      { extends: true, test: { name: 'unit', include: ['test/**/*.test.ts'], exclude: [SERVER_TESTS, SLOW_TESTS] } },
      { extends: true, test: { name: 'server', include: [SERVER_TESTS], globalSetup } },
      { extends: true, test: { name: 'slow', include: [SLOW_TESTS], globalSetup } },
    ],
  },
});
