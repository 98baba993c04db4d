// Client side: starts runs, answers them and watches them.
export { AgentClient, type RunOptions } from './client/agent-client.js';
export { RunFailedError } from './client/run-failure.js';
export type { Run } from './client/run.js';
export type { HumanRequest } from './contracts/people.js';
export type { RunStatus } from './contracts/workflow.js';
