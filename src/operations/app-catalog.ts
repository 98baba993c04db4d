// What an app declares, as plain data, for a client that does not import the app.
import { agentNamed, loadApp, type App } from '../app/load-app.js';
import { takeJson } from '../core/from-json.js';
import type { JsonSchema } from '../core/json.js';
import { jsonSchemaOf, notDescribable, type Schema } from '../core/schema.js';
import { preview } from '../core/text.js';
import type { ToolEffect } from '../core/tool.js';
import type { AgentDefinition } from '../graph/agent-definition.js';
import { describeGraph, type GraphDescription } from '../graph/describe.js';
import { keyDefinition } from '../graph/storage-key.js';
import { declaredTopics } from '../graph/topic.js';
import { everyNode } from '../graph/walk.js';

export interface ToolView {
  name: string;
  description: string;
  effect: ToolEffect;
  parameters: JsonSchema;
}

/** Without the app's code, the agents are those of recent runs, and have only a name. */
export interface AgentSummary {
  name: string;
  description?: string;
  /** A node of its own calls `nextMessage`. */
  chat?: boolean;
}

export interface AgentView extends AgentSummary {
  /** Its nodes have their contracts. */
  graph?: GraphDescription;
  model?: string;
  inputSchema?: JsonSchema;
  callerSchema?: JsonSchema;
  /** The keys that `storage` must have at the start. */
  seeded?: { name: string; schema?: JsonSchema }[];
  tools?: ToolView[];
}

function described(schema: Schema | undefined): JsonSchema | undefined {
  return schema && !notDescribable(schema) ? jsonSchemaOf(schema) : undefined;
}

/** No node declares it, and it only decides whether a chat is offered. So a look at the source will do. */
function takesMessages({ strategy }: AgentDefinition): boolean {
  return [...everyNode(strategy).keys()].some(
    ({ definition }) => definition.kind === 'function' && /\bnextMessage\b/.test(String(definition.run)),
  );
}

export class AppCatalog {
  private readonly topics = new Map(declaredTopics());

  constructor(readonly app: App) {}

  static async load(folder: string): Promise<AppCatalog> {
    return new AppCatalog(await loadApp(folder));
  }

  summary(name: string): AgentSummary {
    const agent = agentNamed(this.app, name);
    return { name, description: agent.description, chat: takesMessages(agent) };
  }

  agent(name: string): AgentView {
    const { strategy, model, input, caller, seeded = [], tools = [] } = agentNamed(this.app, name);
    return {
      ...this.summary(name),
      graph: describeGraph(strategy.typed()),
      model,
      inputSchema: described(input),
      callerSchema: described(caller),
      seeded: seeded.map((key) => ({ name: key.name, schema: described(keyDefinition(key).schema) })),
      tools: tools.flatMap((tool) => this.tool(tool.name) ?? []),
    };
  }

  tool(name: string): ToolView | undefined {
    const tool = this.app.tools.get(name);
    return tool && { name, description: tool.description, effect: tool.effect, parameters: tool.parameters };
  }

  resultSchema(tool: string): JsonSchema | undefined {
    return described(this.app.tools.get(tool)?.implementation.output);
  }

  input(agent: string, json: unknown): Promise<unknown> {
    return takeJson(agentNamed(this.app, agent).input, json, 'The input');
  }

  caller(agent: string, json: unknown): Promise<unknown> {
    return takeJson(agentNamed(this.app, agent).caller, json, 'The caller');
  }

  /** An event of a topic that the app does not declare is checked by the run that gets it. */
  event(topic: string, json: unknown): Promise<unknown> {
    return takeJson(this.topics.get(topic)?.schema, json, `The event for the topic ${preview(topic)}`);
  }
}
