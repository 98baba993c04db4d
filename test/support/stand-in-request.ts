// A request in any of the three protocols, read back into Polder's own terms.
import type { IncomingHttpHeaders, IncomingMessage } from 'node:http';
import type { Message, ToolCall } from '../../src/prompt/messages.js';
import type { ModelParams, ToolChoice, ToolSpec } from '../../src/prompt/request.js';

/** JSON from the wire, which tests look into freely. */
// eslint-disable-next-line @typescript-eslint/no-explicit-any
export type Wire = any;

export interface StandInRequest {
  /** From 1, over all providers. */
  number: number;
  /** The provider that was called. `openai/` and `openai-chat/` differ in `api`. */
  dialect: string;
  api: 'chat' | 'responses' | 'messages' | 'moderations';
  /** Without the prefix. */
  model: string;
  /** Each result's value is its text. */
  prompt: Message[];
  tools: ToolSpec[];
  /** The tool choice and the format, whether the protocol or an instruction asks for them. */
  params: ModelParams;
  path: string;
  headers: IncomingHttpHeaders;
  body: Wire;
  /** Why the stand-in answered 400. */
  refused?: string;
  /** The response has ended, or its socket has closed. */
  closed: boolean;
}

export const partsOf = (content: Wire): Wire[] =>
  typeof content === 'string' ? [{ type: 'text', text: content }] : (content ?? []);

const textOf = (content: Wire): string =>
  partsOf(content)
    .map((part) => part.text ?? '')
    .join('');

class Prompt {
  readonly messages: Message[] = [];
  private readonly names = new Map<string, string>();

  say(role: 'system' | 'user' | 'assistant', text: string) {
    this.messages.push(role === 'assistant' ? { role, text, toolCalls: [] } : { role, text });
  }

  call(id: string, name: string, args: unknown) {
    if (this.messages.at(-1)?.role !== 'assistant') this.say('assistant', '');
    (this.messages.at(-1) as Wire).toolCalls.push({ id, name, args } satisfies ToolCall);
    this.names.set(id, name);
  }

  result(callId: string, value: string) {
    if (this.messages.at(-1)?.role !== 'tool') this.messages.push({ role: 'tool', results: [] });
    (this.messages.at(-1) as Wire).results.push({ callId, name: this.names.get(callId), result: { ok: true, value } });
  }
}

function readPrompt(api: StandInRequest['api'], body: Wire): Message[] {
  const prompt = new Prompt();
  if (body.system) prompt.say('system', textOf(body.system));
  for (const item of api === 'moderations' ? [] : (body.messages ?? body.input)) {
    if (item.type === 'function_call') prompt.call(item.call_id, item.name, JSON.parse(item.arguments));
    else if (item.type === 'function_call_output') prompt.result(item.call_id, textOf(item.output));
    else if (item.role === 'tool') prompt.result(item.tool_call_id, item.content);
    else if (api === 'messages') {
      for (const block of partsOf(item.content)) {
        if (block.type === 'text') prompt.say(item.role, block.text);
        if (block.type === 'tool_use') prompt.call(block.id, block.name, block.input);
        if (block.type === 'tool_result') prompt.result(block.tool_use_id, textOf(block.content));
      }
    } else if (item.role) prompt.say(item.role, textOf(item.content));
    for (const call of item.tool_calls ?? [])
      prompt.call(call.id, call.function.name, JSON.parse(call.function.arguments));
  }
  return prompt.messages;
}

/** An image or a document that came as base64. */
export interface SentFile {
  kind: 'image' | 'document';
  mediaType: string;
  bytes: Buffer;
}

function sentFile(part: Wire): SentFile[] {
  const kind = part.type?.includes('image') ? 'image' : 'document';
  if (part.source?.type === 'base64')
    return [{ kind, mediaType: part.source.media_type, bytes: Buffer.from(part.source.data, 'base64') }];
  const url = part.image_url?.url ?? part.image_url ?? (part.file ?? part).file_data ?? '';
  const [head, mediaType = ''] = /^data:([^;]*);base64,/.exec(url) ?? [];
  return head ? [{ kind, mediaType, bytes: Buffer.from(url.slice(head.length), 'base64') }] : [];
}

/** The files inside tool results, by the call's id. */
export function filesInResults({ body }: StandInRequest): [string, SentFile][] {
  const items: Wire[] = (body.messages ?? body.input).flatMap((item: Wire) => [item, ...partsOf(item.content)]);
  return items.flatMap(({ call_id: callId, output, tool_use_id: useId, content }) =>
    partsOf(useId ? content : output)
      .flatMap(sentFile)
      .map((file): [string, SentFile] => [callId ?? useId, file]),
  );
}

/** The files in the user's turns, and then those in tool results. */
export function sentFiles(request: StandInRequest): SentFile[] {
  const turns: Wire[] = (request.body.messages ?? request.body.input).filter(({ role }: Wire) => role === 'user');
  const attached = turns.flatMap(({ content }) => partsOf(content)).flatMap(sentFile);
  return [...attached, ...filesInResults(request).map(([, file]) => file)];
}

export function nativeChoice({ tool_choice: choice }: Wire): ToolChoice | undefined {
  const name = choice?.name ?? choice?.function?.name;
  return name ? { name } : choice?.type === 'any' ? 'required' : (choice?.type ?? choice);
}

export const nativeFormat = (body: Wire): Wire =>
  body.response_format?.json_schema ?? body.text?.format ?? body.output_config?.format;

function readParams(body: Wire, [first]: Message[]): ModelParams {
  const instructions = first?.role === 'system' ? first.text : '';
  const [asked, name] = /must answer by calling (?:the tool "(.+?)"|one)/.exec(instructions) ?? [];
  const described = /JSON Schema, and nothing else:\n(.+)/.exec(instructions)?.[1];
  const schema = nativeFormat(body)?.schema ?? (described && JSON.parse(described));
  return {
    toolChoice: name ? { name } : asked ? 'required' : nativeChoice(body),
    responseFormat: schema && { name: nativeFormat(body)?.name ?? 'result', schema },
  };
}

export function parseRequest({ url = '', headers }: IncomingMessage, body: Wire, number: number): StandInRequest {
  const steps = new URL(url, 'http://stand-in').pathname.split('/');
  const api = (steps.at(-1) === 'completions' ? 'chat' : steps.at(-1)) as StandInRequest['api'];
  const prompt = readPrompt(api, body);
  const tools = (body.tools ?? []).map((tool: Wire) => {
    const { name, description, parameters = tool.input_schema } = tool.function ?? tool;
    return { name, description, parameters };
  });
  const params = readParams(body, prompt);
  const dialect = steps[1] ?? '';
  return { number, dialect, api, model: body.model, prompt, tools, params, path: url, headers, body, closed: false };
}
