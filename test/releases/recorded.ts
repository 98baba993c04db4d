/** The folder of test/histories that holds runs of the tests' own app. */
export const OWN_RUNS = 'runs';

const TEST_APPS: Record<string, string> = { [OWN_RUNS]: 'test/apps/history', 'release-1': 'test/releases/1/app' };

/** Each other folder is an example's. */
export const appOf = (folder: string) => TEST_APPS[folder] ?? `examples/${folder}`;
