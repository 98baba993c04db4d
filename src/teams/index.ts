export { agentNode, type AgentNodeFunctionOptions, type AgentNodeOptions } from './agent-node.js';
export { agentSession, type AgentSession } from './session.js';
export type { PromptFunction } from './turn.js';
