// Writes requests so that a history holds each message and each tool result once.
import { hashJson } from '../core/hash.js';
import { jsonBytes, type Json } from '../core/json.js';
import { encodePayload, TAG } from '../core/values.js';
import type { Message, ToolResult } from '../prompt/messages.js';
import type { ModelParams, ToolSpec } from '../prompt/request.js';
import { hashOfMessage, storedMessage, type Transcript } from '../prompt/transcript.js';
import type { Blob, ModelRequestRef } from './calls.js';
import { MAX_INLINE_PROMPT_BYTES } from './limits.js';

/** Below this a value is repeated: it reads better, and a worker that lacks it need not ask. */
export const MIN_REFERENCE_BYTES = 300;
/** Results past this much since the last request are hardly meant for a model, so they are not hashed ahead. */
const MAX_NOTED_BYTES = 8_000_000;

export interface WholeRequest {
  readonly transcript: Transcript;
  readonly tools: readonly ToolSpec[];
  readonly params: ModelParams;
}

function writeRequest(
  { transcript, tools, params }: WholeRequest,
  hasPrefix: (hash: string) => boolean,
  writeMessage: (message: Message) => Blob,
  writeValue: (value: Json) => Blob,
): ModelRequestRef {
  const { hash } = transcript;
  const links = transcript.links((link) => hasPrefix(link.hash));
  const after = (links[0]?.parent ?? transcript).hash;
  return {
    tools: writeValue(encodePayload(tools, 'A tool')),
    params: writeValue(encodePayload(params, "The model's params")),
    prompt: { hash, ...(after && { after }), add: links.map((link) => writeMessage(link.last)) },
  };
}

/** Everything that a worker with these transcripts lacks. */
export function completeRequest(request: WholeRequest, have: readonly string[]): ModelRequestRef {
  return writeRequest(
    request,
    (hash) => have.includes(hash),
    storedMessage,
    (value) => value,
  );
}

/** Knows what one Temporal run's history holds. */
export class ModelRequestWriter {
  private readonly known = new Set<string>();
  private notedBytes = 0;

  noteValue(stored: Json): void {
    if (this.notedBytes > MAX_NOTED_BYTES) return;
    const bytes = jsonBytes(stored);
    this.notedBytes += bytes;
    if (bytes >= MIN_REFERENCE_BYTES) this.known.add(hashJson(stored));
  }

  noteTranscript(transcript: Transcript): void {
    for (const link of transcript.links((prefix) => this.known.has(prefix.hash))) {
      this.known.add(link.hash).add(hashOfMessage(link.last));
    }
  }

  /** For when the history turns out to have been written by other code. */
  forget(): void {
    this.known.clear();
  }

  write(request: WholeRequest): ModelRequestRef {
    this.notedBytes = 0;
    let room = MAX_INLINE_PROMPT_BYTES;
    const inline = (stored: Json, hash: string): Blob => {
      const bytes = jsonBytes(stored);
      if (bytes > room || (bytes >= MIN_REFERENCE_BYTES && this.known.has(hash))) return hash;
      room -= bytes;
      this.known.add(hash);
      return stored;
    };
    const written = writeRequest(
      request,
      (hash) => this.known.has(hash),
      (message) => inline(this.withResultRefs(message), hashOfMessage(message)),
      (value) => inline(value, hashJson(value)),
    );
    this.noteTranscript(request.transcript);
    return written;
  }

  private withResultRefs(message: Message): Json {
    const stored = storedMessage(message);
    if (message.role !== 'tool') return stored;
    for (const { result } of (stored as unknown as { results: ToolResult[] }).results) {
      const hash = result.ok && hashJson(result.value);
      if (result.ok && hash && this.known.has(hash)) result.value = { [TAG]: 'ref', hash };
    }
    return stored;
  }
}
