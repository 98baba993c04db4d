export { agentNode, type AgentNodeFunctionOptions, type AgentNodeOptions } from './agent-node.js';
export * from './protocol.js';
/** The built-in ways for a team to work together. */
export * as TeamProtocols from './protocols/index.js';
export { agentSession, type AgentSession } from './agent-session.js';
export { team, type TeamOptions } from './team.js';
export type { PromptFunction } from './turn.js';
