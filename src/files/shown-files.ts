// Which files a model is shown. It gets the reference of every file, and can pass that to a tool.
import { isFileRef, type FileRef } from '../core/files.js';
import type { Attachment, Message, ToolResult } from '../prompt/messages.js';

/** What Chat Completions, Responses and Messages all take. */
const IMAGE = /^image\/(png|jpeg|gif|webp)$/;
/** What the gateway sends as part of the message's text. */
const TEXT = /^(text\/.+|application\/(json|xml))$/;
const MAX_TEXT_BYTES = 200_000;

/** In base64 this stays under Anthropic's 32 MB for a request, the lowest limit of the three. */
const ROOM_BYTES = 22_000_000;
const MAX_RETURNED_FILES = 20;

/** How a model takes the file, or nothing if it cannot. */
export function formOf(file: FileRef): { type: Attachment['type']; mediaType: string } | undefined {
  const mediaType = file.mediaType.replace(/;.*/s, '').trim().toLowerCase();
  if (IMAGE.test(mediaType)) return { type: 'image', mediaType };
  const isTaken = mediaType === 'application/pdf' || (TEXT.test(mediaType) && file.size <= MAX_TEXT_BYTES);
  return isTaken ? { type: 'file', mediaType } : undefined;
}

function refsIn(value: unknown): FileRef[] {
  if (typeof value !== 'object' || value === null || ArrayBuffer.isView(value)) return [];
  if (isFileRef(value)) return [value];
  return (Symbol.iterator in value ? [...(value as Iterable<unknown>)] : Object.values(value)).flatMap(refsIn);
}

/** The files in a result that a model can take, each once. */
export function filesIn({ result }: ToolResult): FileRef[] {
  const refs = (result.ok ? refsIn(result.value) : []).filter(formOf);
  return [...new Map(refs.map((ref) => [ref.url, ref])).values()];
}

export function returnedFiles(message: Message): FileRef[] {
  return message.role === 'tool' ? message.results.flatMap(filesIn) : [];
}

/**
 * The urls of the returned files that fit beside the attached ones, the latest results first. Without a bound, a loop
 * that takes screenshots would grow until the provider refused every request.
 */
export function returnedWithinRoom(messages: readonly Message[], attached: readonly FileRef[]): Set<string> {
  let room = ROOM_BYTES - attached.reduce((sum, { size }) => sum + size, 0);
  const urls = new Set<string>();
  for (const { url, size } of messages.toReversed().flatMap(returnedFiles)) {
    if (urls.size === MAX_RETURNED_FILES) break;
    if (size > room || urls.has(url) || attached.some((file) => file.url === url)) continue;
    urls.add(url);
    room -= size;
  }
  return urls;
}
