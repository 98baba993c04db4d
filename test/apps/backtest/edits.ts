/** Runs are recorded with no edit. A back-test loads the app with some, in Node, where there is an environment. */
export const edited = (name: string) => (globalThis.process?.env.EDITS ?? '').split(',').includes(name);
