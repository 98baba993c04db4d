import { optionalMilliseconds, type Duration } from '../core/duration.js';
import { AgentError } from '../core/failure.js';
import type { Awaitable } from '../core/json.js';
import {
  jsonSchemaOf,
  notASchema,
  notDescribable,
  type Schema,
  type SelfDescribingSchema,
  type ValueMigration,
} from '../core/schema.js';
import type {
  ApprovalContext,
  Settlement,
  ToolContext,
  ToolDeclaration,
  ToolEffect,
  ToolImplementation,
} from '../core/tool.js';
import type { ToolSpec } from '../prompt/request.js';
import { agentDefinition, type AgentDefinition, type AnyAgent } from './agent-definition.js';
import type { Context } from './context.js';
import { takesContext } from './takes-context.js';

/** Something that a model or a node can call. */
export interface Tool<in Args, out Out> {
  readonly name: string;
  readonly description: string;
  readonly '~call': (args: Args) => Out;
}

/** A tool of any type. */
export type AnyTool = Tool<never, unknown>;

/** How a tool is declared. `Input` is for a schema that does not describe itself. */
export interface ToolOptions<
  Args,
  Given,
  // eslint-disable-next-line @typescript-eslint/no-explicit-any -- options that name no result must fit a tool of any
  Out = any,
  Input extends Schema<Args, Given> = SelfDescribingSchema<Args, Given>,
> {
  name: string;
  description: string;
  input: Input;
  /** `read` and `idempotent` tools are retried after a crash; a `once` tool never is. */
  effect: ToolEffect;
  needsApproval?: boolean | ((args: Args, run: ApprovalContext) => Awaitable<boolean>);
  /** Looks up a call whose outcome is in doubt. It gets that call's idempotency key. `undefined`: cannot tell. */
  verify?(args: Args, ctx: ToolContext): Awaitable<Settlement<Out> | undefined>;
  /** Reverses a call, for `saga`. It may run more than once, with the same key. */
  undo?(call: { args: Args; result: Out }, ctx: ToolContext): Awaitable<unknown>;
  /** For `polder migrate`: gets a recorded result that `output` refuses. */
  migrateResult?: ValueMigration<NoInfer<Out>>;
  /** How long a call waits for approval before it ends with `TimedOut`. The default is for ever. */
  approvalTimeout?: Duration;
  /** Who should approve. It is shown on the request. */
  assignee?: string;
  /** For one execution. The default is ten minutes. */
  timeout?: Duration;
  /** How often a thrown error or a timeout is retried. The default is never. Not for `once` tools. */
  retries?: number;
  /** Run as a local activity, which is quicker for short calls. Not for `once` tools. */
  local?: boolean;
}

/** A tool that runs on the worker. In the workflow bundle it has no implementation. */
export interface ActivityTool extends ToolDeclaration {
  readonly kind: 'activity';
  readonly implementation?: ToolImplementation;
}

/** A tool that runs inside the workflow. */
export interface WorkflowTool extends ToolSpec {
  readonly kind: 'workflow';
  readonly input: Schema;
  readonly execute: (args: never, ctx: Context) => unknown;
  /** The agent that it runs as a child workflow. */
  readonly agent?: AgentDefinition;
}

export type ToolDefinition = ActivityTool | WorkflowTool;

const BRAND = Symbol.for('polder.Tool');
const DEFAULT_TIMEOUT_MS = 600_000;
const EFFECTS: readonly unknown[] = ['read', 'idempotent', 'once'];

const activityTools = new Map<string, ActivityTool>();

function branded<T extends ToolDefinition>(definition: T): T {
  return Object.defineProperty(definition, BRAND, { value: true });
}

export function isTool(value: unknown): value is ToolDefinition {
  return typeof value === 'object' && value !== null && BRAND in value;
}

export function toolDefinition(value: AnyTool): ToolDefinition {
  if (isTool(value)) return value;
  throw new AgentError(
    'InvalidGraph',
    'Something in the place of a tool is not one. Declare it with tool() in a tool file.',
  );
}

export function asTool<Args, Out>(definition: ToolDefinition): Tool<Args, Out> {
  return definition as unknown as Tool<Args, Out>;
}

/** What generated tool modules call in the workflow bundle. */
export function declareTool(declaration: ToolDeclaration, implementation?: ToolImplementation): ActivityTool {
  const definition = branded<ActivityTool>({ kind: 'activity', ...declaration, implementation });
  activityTools.set(definition.name, definition);
  return definition;
}

/** Snapshots hold tools by name. */
export function declaredTool(name: string): ActivityTool | undefined {
  return activityTools.get(name);
}

function refuse(name: string, problem: string): never {
  throw new AgentError('InvalidApp', `Tool "${name}" ${problem}`);
}

function checkName(name: string): void {
  if (typeof name === 'string' && /^[a-zA-Z_][\w-]{0,63}$/.test(name)) return;
  refuse(
    name,
    'has a name that providers reject. Use up to 64 ASCII letters, digits, "_" and "-", starting with a letter or "_".',
  );
}

/** A tool's code. */
type Execute<Args, Out> = (args: Args, ctx: ToolContext) => Awaitable<Out>;

/** Declares a tool that runs on the worker as its own activity type. Export it from a tool file. */
export function tool<Args, Given, Out, Raw>(
  options: ToolOptions<Args, Given, NoInfer<Out>, Schema<Args, Given>> & {
    output: Schema<Out, Raw>;
    execute: NoInfer<Execute<Args, Raw>>;
  },
): Tool<Given, Out>;
/** Declares a tool that runs on the worker, and whose result has no schema. Export it from a tool file. */
export function tool<Args, Given, Out>(
  options: ToolOptions<Args, Given, NoInfer<Out>, Schema<Args, Given>> & {
    output?: never;
    execute: Execute<Args, Out>;
  },
): Tool<Given, Out>;
export function tool(
  options: ToolOptions<unknown, unknown, unknown, Schema> & { output?: Schema; execute: Execute<unknown, unknown> },
): AnyTool {
  const { name, description, input, output, effect, needsApproval = false, retries = 0, local = false } = options;
  checkName(name);
  const badInput = notDescribable(input);
  if (badInput) refuse(name, `has an input that ${badInput}`);
  const badOutput = output && notASchema(output);
  if (badOutput) refuse(name, `has an output that ${badOutput}`);
  if (!EFFECTS.includes(effect)) refuse(name, 'must state its effect: "read", "idempotent" or "once".');
  if (!Number.isInteger(retries) || retries < 0) refuse(name, 'must have a whole number of retries, from 0.');
  if (effect === 'once' && (retries > 0 || local)) {
    refuse(
      name,
      'runs at most once, so it can be neither retried nor local. Remove the option, or make the tool idempotent.',
    );
  }
  if (effect === 'read' && (options.verify ?? options.undo))
    refuse(name, 'only reads, so there is nothing to verify or undo. Remove the option, or state its real effect.');
  const timeoutMs = optionalMilliseconds(options.timeout, `The timeout of tool "${name}"`) ?? DEFAULT_TIMEOUT_MS;
  const approvalTimeoutMs = optionalMilliseconds(options.approvalTimeout, `The approvalTimeout of tool "${name}"`);
  const { assignee } = options;
  if (assignee !== undefined && typeof assignee !== 'string') refuse(name, 'must have a text as its assignee.');
  const gated = needsApproval !== false;
  return asTool(
    declareTool(
      {
        name,
        description,
        parameters: jsonSchemaOf(input),
        effect,
        gated,
        approvalTimeoutMs,
        timeoutMs,
        retries,
        local,
        ...(assignee !== undefined && { assignee }),
        ...(options.verify && { verifies: true }),
        ...(options.undo && { undoes: true }),
        ...(typeof needsApproval === 'function' && takesContext(needsApproval, 1) && { seesEarlier: true }),
      },
      {
        input,
        output,
        needsApproval,
        execute: options.execute.bind(options),
        verify: options.verify?.bind(options),
        undo: options.undo?.bind(options),
        migrateResult: options.migrateResult,
        declaredAt: new Error().stack ?? '',
      },
    ),
  );
}

/** Gives a tool that `tool()` has just made another way to run, for the calls that a model makes. */
export function withModelView<T extends AnyTool>(declared: T, modelView: ToolImplementation['modelView']): T {
  const { implementation } = toolDefinition(declared) as ActivityTool;
  return Object.assign(declared, { hasModelView: true, implementation: { ...implementation, modelView } });
}

/** How a workflow tool is declared. `Input` is for a schema that does not describe itself. */
export interface WorkflowToolOptions<
  Args,
  Given,
  Out,
  Input extends Schema<Args, Given> = SelfDescribingSchema<Args, Given>,
> {
  name: string;
  description: string;
  input: Input;
  /** Workflow code, as a node is: it has the caller's context and no I/O of its own. */
  execute: (args: Args, ctx: Context) => Awaitable<Out>;
  /** Says that `execute` uses the context only to run this sub-agent. The app must export it. */
  agent?: AnyAgent;
}

/** Declares a tool that runs inside the workflow and needs no activity. It belongs beside the graph. */
export function workflowTool<Args, Given, Out>(
  options: WorkflowToolOptions<Args, Given, Out, Schema<Args, Given>>,
): Tool<Given, Out> {
  checkName(options.name);
  return asTool(
    branded<WorkflowTool>({
      kind: 'workflow',
      ...options,
      agent: options.agent && agentDefinition(options.agent),
      // Modules are evaluated for every run, and most runs use few of an app's tools.
      get parameters() {
        const badInput = notDescribable(options.input);
        return badInput ? refuse(options.name, `has an input that ${badInput}`) : jsonSchemaOf(options.input);
      },
    }),
  );
}

/** The code to which a tool hands its caller's context. Activities and sub-agents have no way to its storage. */
export function workflowCode(tool: AnyTool): WorkflowTool['execute'][] {
  return isTool(tool) && tool.kind === 'workflow' && !tool.agent ? [tool.execute] : [];
}
