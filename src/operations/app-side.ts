// Every operation that needs the app's code, and with it Temporal's worker. A client gets these from `loadAppSide` alone.
export { findingOf } from '../activities/tool-recovery.js';
export { migrateRuns } from './migrate/migrate.js';
export { divergenceBefore, replayRun } from './replay/replay.js';
export { withReplayer } from './replay/replayer.js';
export { checkRepairs } from './resume/check-repairs.js';
export { AppCatalog } from './app-catalog.js';
export { stepThrough } from './playback/stepping.js';
