// Writes test/histories/release-1-faulty-model with release 1's own worker and client. It overwrites nothing.
import { mkdirSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { pathToFileURL } from 'node:url';
import { buildRelease, projectRoot } from '../build-release.js';
import { anonymousJson, COMMIT } from './release.js';

const folder = join(projectRoot, 'test/histories/release-1-faulty-model');
const release = await buildRelease(COMMIT);
const testing: typeof import('polder/testing') = await import(pathToFileURL(join(release, 'dist/testing.js')).href);
const app = await testing.startTestApp({ app: join(projectRoot, 'test/releases/1/faulty-model') });
try {
  const run = await app.client.start('unlucky', 'Go.', { id: 'unlucky' });
  console.log(await run.result());
  mkdirSync(folder, { recursive: true });
  writeFileSync(join(folder, 'unlucky.closed.json'), `${anonymousJson(await run.export(), release)}\n`, { flag: 'wx' });
} finally {
  await app.close();
}
