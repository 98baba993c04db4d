// Workflow side: safe to import from agents.ts.
import './zod/mini.js';
import './zod/v3.js';

export { deprecatePatch, log, patched } from './workflows/sdk-functions.js';

export * from './graph/kit.js';
// Code that is handed a `Schema` may ask it for its JSON Schema. So the wider type, which Polder takes, has another name.
export type { Schema as AnySchema, SelfDescribingSchema as Schema } from './core/schema.js';
export * from './library/index.js';
export * from './teams/index.js';

export { agent } from './workflows/agent.js';
