import type { TestProject } from 'vitest/node';
import { startEmbeddedServer } from '../../src/server/embedded-server.js';

declare module 'vitest' {
  interface ProvidedContext {
    temporalAddress: string;
  }
}

/** One real server for the whole suite. Each test has a task queue of its own. */
export default async function setup(project: TestProject) {
  const server = await startEmbeddedServer();
  project.provide('temporalAddress', server.address);
  return () => server.stop();
}
