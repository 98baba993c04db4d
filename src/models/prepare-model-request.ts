// A request fitted to a dialect: what the provider cannot be made to do, the model is asked to do.
import { toJsonText } from '../core/text.js';
import type { ModelParams, ModelRequest, ResponseFormat, ToolChoice } from '../prompt/request.js';
import { parseJsonReply } from '../prompt/structured.js';
import type { AdapterRequest } from './adapter.js';
import type { Dialect } from './dialect.js';
import { prepareMessages, type Origin } from './prepare-messages.js';
import { wireSchema, type WireSchema } from './wire-schema.js';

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
  if (wanted === 'none' || honoured === 'named' || wanted === honoured) return { choice: wanted };
  const tool = wanted === 'required' ? 'one of the tools' : `the tool "${wanted.name}"`;
  return {
    choice: honoured === 'required' ? 'required' : undefined,
    instruction: `You must answer by calling ${tool}. Do not answer in text.`,
  };
}

function fitFormat(
  { name, schema, examples = [] }: ResponseFormat,
  { structuredOutput: support, schemaLimits, mayIgnoreSchema }: Dialect,
  hasTools: boolean,
): { format: AdapterRequest['format']; instruction: string; replySchema: WireSchema } {
  const wire = wireSchema(schema, support === 'strict' || support === 'closed' ? support : undefined, schemaLimits);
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
  dialect: Dialect,
  origin: Origin,
): PreparedModelRequest {
  const { responseFormat, toolChoice = 'auto', ...params } = asked.params;
  const honoured = honouredChoices(dialect, params.reasoning);
  const offered = toolChoice === 'none' && honoured === 'auto' ? [] : asked.tools;
  const hasTools = offered.length > 0;

  const toolSchemas = new Map<string, WireSchema>();
  const tools = offered.map((tool) => {
    const wire = wireSchema(tool.parameters, dialect.strictTools ? 'strict' : undefined, dialect.schemaLimits);
    toolSchemas.set(tool.name, wire);
    return { ...tool, parameters: wire.schema, strict: wire.strict };
  });
  const { choice, instruction } = fitChoice(hasTools ? toolChoice : 'auto', honoured);
  const structured = responseFormat && fitFormat(responseFormat, dialect, hasTools);
  const systemTexts = asked.messages.map((message) => (message.role === 'system' ? message.text : ''));

  const request: AdapterRequest = {
    model: name,
    system: [...systemTexts, structured?.instruction, instruction].filter((text) => text?.trim()).join('\n\n'),
    messages: prepareMessages(asked.messages, {
      origin,
      keepsState: dialect.reasoningState !== false,
      callsAsText: !hasTools && dialect.callsNeedTools === true,
      filesInResults: dialect.filesInResults === true,
      tools: toolSchemas,
    }),
    tools,
    format: structured?.format,
    params: {
      ...params,
      toolChoice: choice,
      maxOutputTokens: params.maxOutputTokens ?? dialect.defaultOutputLimit,
      ...(hasTools && dialect.reasoningWithTools === false && { reasoning: 'none' }),
      ...(dialect.sampling === false && { temperature: undefined, topP: undefined }),
    },
  };
  return { request, origin, toolSchemas, replySchema: structured?.replySchema };
}
