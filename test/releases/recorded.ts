import { existsSync, readdirSync } from 'node:fs';
import { basename } from 'node:path';

/** The folder of test/histories that holds runs of the tests' own app. */
export const OWN_RUNS = 'runs';

const TEST_APPS: Record<string, string> = {
  [OWN_RUNS]: 'test/apps/history',
  ledger: 'test/apps/ledger',
  faults: 'test/apps/faults',
  cluster: 'test/apps/cluster',
  business: 'test/apps/business',
  migration: 'test/apps/migration',
  reworded: 'test/apps/reworded',
  repair: 'test/apps/repair',
  'release-1': 'test/releases/1/app',
  'release-1-faulty-model': 'test/releases/1/faulty-model',
};

/** Each folder takes a bundle, so the others are replayed in the slow tier alone. */
export const QUICK_FOLDERS = [
  OWN_RUNS,
  'ledger',
  'faults',
  'cluster',
  'business',
  'release-1',
  'release-1-faulty-model',
];

/** Each other folder is an example's. */
export const appOf = (folder: string) => TEST_APPS[folder] ?? `examples/${folder}`;

/** Payables needs its bank and its database, and uses nothing that the other histories lack. */
export const recordedExamples = readdirSync('examples').filter(
  (name) => name !== 'payables' && existsSync(`${appOf(name)}/agents.ts`),
);

/** Where `npm run histories` writes. Release 1's folders lie directly in test/histories. */
export const LATEST_RELEASE = 'test/histories/release-2';
const RELEASES = ['test/histories', LATEST_RELEASE];

const pathsIn = (folder: string) => (existsSync(folder) ? readdirSync(folder).map((name) => `${folder}/${name}`) : []);

/** The folders of all releases, each name once. */
export const folders = [
  ...new Set(
    RELEASES.flatMap(pathsIn)
      .filter((path) => !RELEASES.includes(path))
      .map((path) => basename(path)),
  ),
];

/** What every release has recorded of one app. */
export const historiesIn = (folder: string) => RELEASES.flatMap((release) => pathsIn(`${release}/${folder}`));

/** The others have a node that never ends or that calls Temporal's `workflowInfo()`, or were begun by other code. */
export const playsInMemory = (file: string) => !/\/(paused|overran|answered-by-old-id)[.-]/.test(file);

/** A mailbox is no run, so its histories lie apart. Each name is that of a segment. */
export const MAILBOX_SEGMENTS = ['first', 'continued'] as const;
export const mailboxHistory = (segment: string) => `test/releases/2/mailbox-${segment}.json`;
