import { inWorkflowContext, setWorkflowOptions, workflowInfo } from '@temporalio/workflow';
import { AgentError } from '../core/failure.js';
import type { Schema } from '../core/schema.js';
import type { StartOptions } from '../format/workflow.js';
import {
  AGENT_DEFINITION,
  type Agent,
  type AgentDefinition,
  type AgentOptions,
  type AnyAgent,
} from '../graph/agent-definition.js';
import { structureOf, type AnyNode, type Node } from '../graph/node.js';
import { declaredKeys } from '../graph/storage-key.js';
import { agentWorkflow } from './agent-workflow.js';

// Modules are evaluated for each run, so this is the run's own.
let started = false;

/** A Temporal workflow that runs a strategy for a typed caller. Export it from agents.ts under its name. */
export function agent<In, Given, Out, Raw, Caller>(
  options: AgentOptions<In, Given, Schema<In, Given>> & {
    caller: Schema<unknown, Caller>;
    output: Schema<Out, Raw>;
    strategy: Node<NoInfer<In>, NoInfer<Raw>>;
  },
): Agent<Given, Out, Caller>;
/** The same, and it gives its output unchecked. */
export function agent<In, Given, Out, Caller>(
  options: AgentOptions<In, Given, Schema<In, Given>> & {
    caller: Schema<unknown, Caller>;
    output?: never;
    strategy: Node<NoInfer<In>, Out>;
  },
): Agent<Given, Out, Caller>;
/** A Temporal workflow that runs a strategy, and gives its output unchecked. Export it from agents.ts under its name. */
export function agent<In, Given, Out>(
  options: AgentOptions<In, Given, Schema<In, Given>> & { output?: never; strategy: Node<NoInfer<In>, Out> },
): Agent<Given, Out>;
// Of four overloads, TypeScript reports only the last. Its `output` is optional, so that a wrong strategy is blamed alone.
/** A Temporal workflow that runs a strategy. Export it from agents.ts under its name. */
export function agent<In, Given, Out, Raw>(
  options: AgentOptions<In, Given, Schema<In, Given>> & {
    output?: Schema<Out, Raw>;
    strategy: Node<NoInfer<In>, NoInfer<Raw>>;
  },
): Agent<Given, Out>;
export function agent(
  options: AgentOptions<unknown, unknown, Schema> & { output?: Schema; strategy: AnyNode },
): AnyAgent {
  const { name, description, input, strategy, versioningBehavior } = options;
  const definition: AgentDefinition = { ...options, strategy: structureOf(strategy), declaredKeys: declaredKeys() };

  function workflow(given: unknown, start?: StartOptions | null): Promise<unknown> {
    if (started || !inWorkflowContext() || workflowInfo().workflowType !== name) {
      throw new AgentError(
        'InvalidGraph',
        `Agent "${name}" is a workflow, and cannot be called. Start it with a client, use subAgent(${name}) in a graph, or test it with runInMemory.`,
      );
    }
    started = true;
    return agentWorkflow(definition, given, start ?? {});
  }

  // An error in a handler, the author's or ours, would otherwise fail the workflow task for ever.
  setWorkflowOptions({ failureExceptionTypes: [Error], ...(versioningBehavior && { versioningBehavior }) }, workflow);
  Object.defineProperty(workflow, 'name', { value: name });
  return Object.assign(workflow, { description, input, strategy, [AGENT_DEFINITION]: definition });
}
