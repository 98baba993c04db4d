import { fileURLToPath } from 'node:url';
import { defineConfig, type TestProjectInlineConfiguration } from 'vitest/config';
import { BaseSequencer, type TestSpecification } from 'vitest/node';

const src = fileURLToPath(new URL('src', import.meta.url));
const dist = fileURLToPath(new URL('dist', import.meta.url));
const SERVER_TESTS = 'test/**/*.server.test.ts';
const SLOW_TESTS = 'test/**/*.slow.test.ts';

const unit: TestProjectInlineConfiguration = {
  extends: true,
  resolve: {
    alias: [
      { find: /^polder$/, replacement: `${src}/index.ts` },
      { find: /^polder\/(.+)$/, replacement: `${src}/$1.ts` },
    ],
  },
  test: {
    name: 'unit',
    include: ['test/**/*.test.ts'],
    exclude: [SERVER_TESTS, SLOW_TESTS],
    // Loading src/ anew for each file would take as long as the tests do.
    isolate: false,
    unstubEnvs: true,
  },
};

/**
 * These tests import the build, also where they name a file of src/. Their workers and the commands that they
 * start then run the same code, and share each app's bundle, which takes seconds to make.
 */
function onServer(name: string, files: string): TestProjectInlineConfiguration {
  return {
    extends: true,
    resolve: {
      alias: [
        { find: /^polder$/, replacement: `${dist}/index.js` },
        { find: /^polder\/(.+)$/, replacement: `${dist}/$1.js` },
        { find: /^(?:\.\.\/)+src\//, replacement: `${dist}/` },
      ],
    },
    test: {
      name,
      include: [files],
      // Vitest runs these only if one of the project's files is selected.
      globalSetup: ['test/support/build.ts', 'test/support/suite-server.ts'],
      // Node loads the build itself, which is faster than through Vite.
      server: { deps: { external: [/\/dist\/.*\.js$/] } },
    },
  };
}

/** Vitest starts the largest files first. The replays are small files that take long, and would end alone. */
class ReplaysFirst extends BaseSequencer {
  override async sort(files: TestSpecification[]): Promise<TestSpecification[]> {
    const isReplay = ({ moduleId }: TestSpecification): boolean => moduleId.includes('/releases/recorded.');
    const sorted = await super.sort(files);
    return [...sorted.filter(isReplay), ...sorted.filter((file) => !isReplay(file))];
  }
}

export default defineConfig({
  test: {
    sequence: { sequencer: ReplaysFirst },
    setupFiles: 'test/support/setup.ts',
    // One more than CI's cores, since a test on a server often waits.
    maxWorkers: 3,
    testTimeout: 120_000,
    hookTimeout: 120_000,
    expect: { poll: { timeout: 60_000, interval: 100 } },
    projects: [unit, onServer('server', SERVER_TESTS), onServer('slow', SLOW_TESTS)],
  },
});
