/** The folder of test/histories that holds runs of the tests' own app. Each other one is an example's. */
export const OWN_RUNS = 'runs';

export const appOf = (folder: string) => (folder === OWN_RUNS ? 'test/history/app' : `examples/${folder}`);
