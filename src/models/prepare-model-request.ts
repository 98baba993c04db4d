// A request fitted to a dialect: what the provider cannot be made to do, the model is asked to do.
import { toJsonText } from '../core/text.js';
import { user } from '../prompt/messages.js';
import type { ModelParams, ModelRequest, ResponseFormat, ToolChoice } from '../prompt/request.js';
import { parseJsonReply } from '../prompt/structured.js';
import type { AdapterRequest } from './adapter.js';
import type { Dialect, FullDialect } from './dialect.js';
import { prepareMessages, type Origin } from './prepare-messages.js';
import { wireSchema, type WireSchema } from './schemas/wire-schema.js';

export interface PreparedModelRequest {
  readonly request: AdapterRequest;
  readonly origin: Origin;
  /** By the tool's name. */
  readonly toolSchemas: ReadonlyMap<string, WireSchema>;
  readonly replySchema?: WireSchema;
}

function honouredChoices(dialect: Dialect, reasoning: ModelParams['reasoning']): Dialect['toolChoice'] {
  const thinks = reasoning === undefined ? dialect.thinksByDefault : reasoning !== 'none';
  return (thinks && dialect.toolChoice !== 'auto' && dialect.toolChoiceWhileThinking) || dialect.toolChoice;
}

function fitChoice(wanted: ToolChoice, honoured: Dialect['toolChoice']): { choice?: ToolChoice; instruction?: string } {
  if (wanted === 'auto') return {};
  if (wanted === 'none' || honoured === 'named') return { choice: wanted };
  const tool = wanted === 'required' ? 'one of the tools' : `the tool "${wanted.name}"`;
  return {
    choice: honoured === 'required' ? 'required' : undefined,
    instruction: `You must answer by calling ${tool}. Do not answer in text.`,
  };
}

function fitReasoning(wanted: ModelParams['reasoning'], dialect: FullDialect, hasTools: boolean): typeof wanted {
  const chatForbids = dialect.protocol === 'chat' && dialect.chatToolsNeed === 'no-reasoning';
  const reasoning = hasTools && !(dialect.reasoningWithTools ?? !chatForbids) ? 'none' : wanted;
  return reasoning === 'none' && dialect.reasoningOff === 'low' ? 'low' : reasoning;
}

/** Where a call cannot be named, no other tool is offered. Anthropic keeps all, for its cache and its bound thinking. */
function offeredTools({ tools, params }: ModelRequest, honoured: Dialect['toolChoice']): ModelRequest['tools'] {
  const { toolChoice } = params;
  if (toolChoice === 'none' && honoured === 'auto') return [];
  const narrows = typeof toolChoice === 'object' && (honoured === 'required' || honoured === 'auto');
  const named = tools.filter(({ name }) => narrows && name === toolChoice.name);
  return named.length > 0 ? named : tools;
}

function fitFormat(
  { name, schema, examples = [] }: ResponseFormat,
  { structuredOutput: support, schemaLimits, mayIgnoreSchema }: Dialect,
  hasTools: boolean,
): { format: AdapterRequest['format']; instruction: string; replySchema: WireSchema } {
  const subset = support === 'strict' || support === 'closed' ? support : undefined;
  const wire = wireSchema(schema, { subset, limits: schemaLimits });
  const native = { name: name.replace(/[^\w-]/g, '_').slice(0, 64), schema: wire.schema, strict: wire.strict };
  const formats: Record<typeof support, AdapterRequest['format']> = {
    strict: native,
    closed: wire.strict ? native : undefined,
    // Such servers hold every token to the format, which leaves the model no way to call a tool.
    schema: hasTools ? undefined : native,
    json: hasTools ? undefined : 'json',
    none: undefined,
  };
  const lines = examples.map((example) => {
    return `Example of an answer: ${toJsonText(wire.wrap(parseJsonReply(example)?.value))}`;
  });
  if (!wire.strict || mayIgnoreSchema) {
    const answer = hasTools ? 'When you call no tool, answer' : 'Answer';
    lines.unshift(`${answer} with JSON that fits this JSON Schema, and nothing else:\n${JSON.stringify(wire.schema)}`);
  }
  return { format: formats[support], instruction: lines.join('\n'), replySchema: wire };
}

export function prepareModelRequest(
  asked: ModelRequest,
  name: string,
  dialect: FullDialect,
  origin: Origin,
): PreparedModelRequest {
  const { responseFormat, toolChoice = 'auto', ...params } = asked.params;
  const honoured = honouredChoices(dialect, fitReasoning(params.reasoning, dialect, asked.tools.length > 0));
  const offered = offeredTools(asked, honoured);
  const hasTools = offered.length > 0;

  const toolSchemas = new Map<string, WireSchema>();
  const tools = offered.map((tool) => {
    const wire = wireSchema(tool.parameters, {
      subset: dialect.strictTools ? 'strict' : undefined,
      limits: dialect.schemaLimits,
      form: dialect.parameterForm,
    });
    toolSchemas.set(tool.name, wire);
    return { ...tool, parameters: wire.schema, strict: wire.strict };
  });
  const { choice, instruction } = fitChoice(hasTools ? toolChoice : 'auto', honoured);
  const mustLeaveCalls = dialect.formatStopsCalls && hasTools && choice !== 'none';
  const formatDialect: Dialect = mustLeaveCalls ? { ...dialect, structuredOutput: 'none' } : dialect;
  const structured = responseFormat && fitFormat(responseFormat, formatDialect, hasTools);
  const systemTexts = asked.messages.map((message) => (message.role === 'system' ? message.text : ''));
  const system = [...systemTexts, structured?.instruction, instruction].filter((text) => text?.trim()).join('\n\n');

  const request: AdapterRequest = {
    model: name,
    system: dialect.lacksSystemRole ? '' : system,
    messages: prepareMessages(dialect.lacksSystemRole ? [user(system), ...asked.messages] : asked.messages, {
      origin,
      keepsState: dialect.reasoningState !== false,
      callsAsText: !hasTools && dialect.callsNeedTools === true,
      alternatingRoles: dialect.alternatingRoles === true,
      shortCallIds: dialect.shortCallIds === true,
      filesInResults: ['responses', 'messages'].includes(dialect.protocol ?? '') && dialect.filesInResults !== false,
      tools: toolSchemas,
    }),
    tools,
    format: structured?.format,
    params: {
      ...params,
      toolChoice: choice,
      maxOutputTokens: params.maxOutputTokens ?? dialect.defaultOutputLimit,
      reasoning: fitReasoning(params.reasoning, dialect, hasTools),
      ...(dialect.sampling === false && { temperature: undefined, topP: undefined }),
    },
  };
  return { request, origin, toolSchemas, replySchema: structured?.replySchema };
}
