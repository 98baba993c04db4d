// A prompt, which any number of models and rewrites may have shaped, as turns that one model accepts.
import { hashJson } from '../core/hash.js';
import { isRecord, type Json } from '../core/json.js';
import { toJsonText } from '../core/text.js';
import {
  assistant,
  toolResults,
  user,
  type AssistantMessage,
  type Attachment,
  type Message,
  type ModelId,
  type ToolCall,
  type UserMessage,
} from '../prompt/messages.js';
import { resultText } from '../prompt/pair-calls.js';
import type { AdapterMessage } from './adapter.js';
import { alternateRoles } from './alternate-roles.js';
import { filesAfterResults, type ShownResult } from './result-files.js';
import type { WireSchema } from './schemas/wire-schema.js';

/** Valid for every provider. */
const PORTABLE_ID = /^[\w-]{1,40}$/;
/** All that Mistral takes. */
const SHORT_ID = /^[a-zA-Z\d]{9}$/;
const DATA_URL = /^data:([^;,]+)[^,]*;base64,/;
const TEXT_FILE = /^(text\/|application\/(json|xml)\b)/;

/** Who made a piece of reasoning state, and alone may see it again. */
export interface Origin {
  readonly model: ModelId;
  /** A hash of the base URL. */
  readonly endpoint: string;
}

interface Target {
  readonly origin: Origin;
  readonly keepsState: boolean;
  readonly callsAsText: boolean;
  readonly alternatingRoles: boolean;
  readonly shortCallIds: boolean;
  readonly filesInResults: boolean;
  readonly tools: ReadonlyMap<string, WireSchema>;
}

export function tagState(state: Json, origin: Origin): Json {
  return { ...origin, state };
}

function ownState({ providerState: tagged }: AssistantMessage, { model, endpoint }: Origin): Json | undefined {
  const isOwn = isRecord(tagged) && tagged.model === model && tagged.endpoint === endpoint;
  return isOwn ? tagged.state : undefined;
}

/** Few providers take a data URL where they ask for a URL. */
function asData(attachment: Attachment): Attachment {
  if (!('url' in attachment)) return attachment;
  const { url, type, name } = attachment;
  const [head, mediaType] = DATA_URL.exec(url) ?? [];
  return head && mediaType ? { type, name, mediaType, data: url.slice(head.length) } : attachment;
}

/** Providers take few kinds of file, and every one of them takes text. */
function withTextFilesInline({ text, attachments = [] }: Omit<UserMessage, 'role'>): UserMessage {
  const others: Attachment[] = [];
  const parts = [text];
  for (const file of attachments.map(asData)) {
    if (file.type === 'file' && 'data' in file && TEXT_FILE.test(file.mediaType))
      parts.push(`File ${file.name ?? file.mediaType}:\n${Buffer.from(file.data, 'base64').toString()}`);
    else others.push(file);
  }
  return user(parts.filter((part) => part.trim()).join('\n\n'), others);
}

/** A model takes back its own ids. Another model's get the form that every provider takes. */
function keepsId(id: string, maker: ModelId | undefined, { origin, shortCallIds }: Target): boolean {
  if (shortCallIds || (maker !== undefined && maker !== origin.model)) return SHORT_ID.test(id);
  return maker === undefined ? PORTABLE_ID.test(id) : id !== '';
}

function portableCall(call: ToolCall, maker: ModelId | undefined, usedIds: Set<string>, target: Target): ToolCall {
  let id = keepsId(call.id, maker, target) ? call.id : hashJson(call.id).slice(0, 9);
  while (usedIds.has(id)) id = hashJson([id, usedIds.size]).slice(0, 9);
  usedIds.add(id);
  const args = call.malformedArgs === undefined ? (target.tools.get(call.name)?.wrap(call.args) ?? call.args) : {};
  return {
    id,
    // A model may have called a name that no tool could have.
    name: call.name.replace(/[^\w-]/g, '_').slice(0, 64) || 'unnamed',
    args: isRecord(args) ? args : { value: args },
  };
}

function portableResult({ shown, ...result }: ShownResult, call: ToolCall | undefined): ShownResult {
  return { ...result, callId: call?.id ?? result.callId, ...(shown && { shown: withTextFilesInline(shown) }) };
}

function assistantTurn(message: AssistantMessage, usedIds: Set<string>, target: Target): AssistantMessage {
  const state = target.keepsState ? ownState(message, target.origin) : undefined;
  const own = state !== undefined && { providerState: state, reasoning: message.reasoning };
  const text = message.text.trim() ? message.text : '';
  if (target.callsAsText) {
    const calls = message.toolCalls.map(({ name, args }) => `[Called ${name} with ${toJsonText(args)}]`);
    return { ...assistant([text, ...calls].filter(Boolean).join('\n')), ...own };
  }
  const toolCalls = message.toolCalls.map((call) => portableCall(call, message.model, usedIds, target));
  return { ...assistant(text), toolCalls, ...own };
}

function isEmpty(turn: AdapterMessage): boolean {
  if (turn.role === 'tool') return turn.results.length === 0;
  return !turn.text && (turn.role === 'user' ? !turn.attachments : turn.toolCalls.length === 0);
}

/** Every turn but the system's. The first is the user's, the last is not the model's, and none is empty. */
export function prepareMessages(messages: readonly Message[], target: Target): AdapterMessage[] {
  const usedIds = new Set<string>();
  let calls: readonly ToolCall[] = [];
  const turns = (target.filesInResults && !target.callsAsText ? messages : messages.flatMap(filesAfterResults))
    .flatMap((message): AdapterMessage[] => {
      if (message.role === 'system') return [];
      if (message.role === 'user') return [withTextFilesInline(message)];
      if (message.role === 'assistant') {
        const turn = assistantTurn(message, usedIds, target);
        calls = turn.toolCalls;
        return [turn];
      }
      if (target.callsAsText)
        return [user(message.results.map((result) => `Result of ${result.name}: ${resultText(result)}`).join('\n'))];
      // Results are in the order of their calls.
      return [toolResults(message.results.map((result, at) => portableResult(result, calls[at])))];
    })
    .filter((turn) => !isEmpty(turn));
  if (turns[0]?.role !== 'user') turns.unshift(user('Begin.'));
  if (turns.at(-1)?.role === 'assistant') turns.push(user('Continue.'));
  return alternateRoles(turns, target.alternatingRoles);
}
