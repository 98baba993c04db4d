import type { Duration } from '../core/duration.js';
import { AgentError } from '../core/failure.js';
import type { Schema, SelfDescribingSchema, ValueMigration } from '../core/schema.js';
import { preview, suggestion } from '../core/text.js';
import type { Budget } from '../core/usage.js';
import type { ModelId } from '../prompt/messages.js';
import type { ModelParams } from '../prompt/request.js';
import { GraphNode, type Node } from './node.js';
import type { AnyKey, KeyDefinition } from './storage-key.js';
import type { AnyTool } from './tool.js';

/** A Temporal workflow function. Export it from agents.ts under its own name. */
export interface Agent<In, Out, Caller = unknown> {
  (input: In): Promise<Out>;
  readonly strategy: Node<never, Out>;
  /** The schema of its input. `agent()` always sets it, and a test's stand-in for a client need not. */
  readonly input?: Schema;
  readonly description?: string;
  readonly '~caller'?: { given: Caller };
}

/** An agent of any type. */
export type AnyAgent = Agent<never, unknown>;

/** How an agent is declared. `Input` is for a schema that does not describe itself. */
export interface AgentOptions<In, Given, Input extends Schema<In, Given> = SelfDescribingSchema<In, Given>> {
  /** The workflow type, and the name of the export. */
  name: string;
  description?: string;
  input: Input;
  /** For `polder migrate`: gets an open run's input if the schema refuses it. */
  migrateInput?: ValueMigration<NoInfer<Given>>;
  /** What every run must be started with as its `caller`. */
  caller?: Schema;
  /** Keys that every run must be started with, in `storage`. The data-flow check counts them as written. */
  seeded?: readonly AnyKey[];
  model?: ModelId;
  params?: ModelParams;
  systemPrompt?: string;
  /** The tools that the model is offered. */
  tools?: readonly AnyTool[];
  /** Nodes that a run may enter, start and finish nodes too. The default is 50. */
  maxIterations?: number;
  /** For the whole run, waits included. */
  timeout?: Duration;
  budget?: Budget;
  /** For Temporal's worker versioning. The default is the worker's. */
  versioningBehavior?: 'PINNED' | 'AUTO_UPGRADE';
}

export interface AgentDefinition extends AgentOptions<unknown, unknown, Schema> {
  readonly output?: Schema;
  readonly strategy: GraphNode;
  /** The keys that had been made when the agent was. */
  readonly declaredKeys: ReadonlyMap<string, KeyDefinition>;
}

export const AGENT_DEFINITION: unique symbol = Symbol.for('polder.Agent');

export function isAgent(value: unknown): value is AnyAgent {
  return typeof value === 'function' && AGENT_DEFINITION in value;
}

export function agentDefinition(value: unknown): AgentDefinition {
  if (isAgent(value)) return (value as unknown as Record<symbol, unknown>)[AGENT_DEFINITION] as AgentDefinition;
  throw new AgentError('InvalidGraph', 'Something in the place of an agent is not one. Make it with agent().');
}

/** Runs another exported agent as a child workflow. The node has the agent's name unless given one. */
export function subAgent<In, Out>(agent: Agent<In, Out>, options?: { name?: string }): Node<In, Out> {
  const definition = agentDefinition(agent);
  return new GraphNode(options?.name ?? definition.name, { kind: 'subAgent', agent: definition }).typed();
}

export function unknownAgent(name: string, names: readonly string[]): AgentError {
  return new AgentError(
    'UnknownAgent',
    `The app has no agent ${preview(name)}.${suggestion(name, names)} Its agents are: ${names.join(', ')}.`,
  );
}
