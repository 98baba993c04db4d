// Workflow side: safe to import from agents.ts.
import './zod/mini.js';
import './zod/v3.js';

export { deprecatePatch, log, patched } from './workflows/sdk-functions.js';

export * from './graph/kit.js';
export * from './library/index.js';
export * from './teams/index.js';

export { agent } from './workflows/agent.js';
