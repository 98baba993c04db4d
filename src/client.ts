// Client side: starts runs, answers them and watches them.
export { AgentClient, type AgentClientOptions, type RunOptions, type SendOptions } from './client/agent-client.js';
export type { EventOptions, RunEvent } from './client/events/run-event.js';
export type { SentMessage } from './client/messages.js';
export { RunFailedError } from './client/run-failure.js';
export type { AnswerOptions, Run } from './client/run.js';
export type { HumanRequest } from './contracts/people.js';
export type { RunStatus } from './contracts/workflow.js';
export { toUIMessageStreamResponse, type UIStreamOptions } from './client/web/ui-response.js';
