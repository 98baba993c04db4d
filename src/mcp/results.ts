// A result has two channels, its content and its structured content. A graph gets the one that its type names, and a model both.
import type { CallToolResult, ContentBlock } from '@modelcontextprotocol/client';
import mime from 'mime';
import { isDeepStrictEqual } from 'node:util';
import { isTooDeep } from '../core/depth.js';
import { messageOf } from '../core/failure.js';
import type { FileRef, Files } from '../core/files.js';
import { isRecord, parseJson } from '../core/json.js';

function textOf(block: ContentBlock): string {
  switch (block.type) {
    case 'text':
      return block.text;
    case 'resource':
      return 'text' in block.resource ? block.resource.text : `[resource ${block.resource.uri}]`;
    case 'resource_link':
      return `[resource ${block.uri}]`;
    default:
      return `[${block.type} ${block.mimeType}]`;
  }
}

function says(text: string, value: unknown): boolean {
  return text === value || isDeepStrictEqual(parseJson(text), { value });
}

/** The texts, and then the structured content unless one of them is its JSON. */
function bothAsText(texts: readonly string[], structured: unknown): string {
  const isNew = structured !== undefined && !isTooDeep(structured) && !texts.some((text) => says(text, structured));
  return [...texts, ...(isNew ? [JSON.stringify(structured)] : [])].join('\n');
}

export function errorText({ content = [], structuredContent }: CallToolResult): string {
  return bothAsText(content.map(textOf), structuredContent);
}

/** Servers that predate structured content, and proxies that drop it, give its JSON as text. */
export function jsonInText({ content = [] }: CallToolResult): unknown {
  return parseJson(content.map(textOf).join('\n'))?.value;
}

export function graphValue(result: CallToolResult, isTyped: boolean): unknown {
  const { content = [], structuredContent } = result;
  if (isTyped) return structuredContent ?? jsonInText(result);
  const text = content.map(textOf).join('\n');
  // What is too deep to be text goes to the check of the result, which says that the tool ran.
  return text || (isTooDeep(structuredContent) ? structuredContent : bothAsText([], structuredContent));
}

function binaryOf(block: ContentBlock): { data: string; mediaType: string } | undefined {
  if (block.type === 'image' || block.type === 'audio') return { data: block.data, mediaType: block.mimeType };
  if (block.type !== 'resource' || !('blob' in block.resource)) return undefined;
  return { data: block.resource.blob, mediaType: block.resource.mimeType ?? 'application/octet-stream' };
}

/** A result's content, with each image, sound and binary resource put into the store. */
export interface StoredContent {
  readonly texts: readonly string[];
  readonly files: readonly FileRef[];
  /** What stands for each file's base64, which the structured content may hold too. */
  readonly standIns: ReadonlyMap<string, string>;
}

/** It never rejects: the tool has run, and the model must hear of that. */
export async function storeContent({ content = [] }: CallToolResult, store: Files): Promise<StoredContent> {
  const stored = { texts: [] as string[], files: [] as FileRef[], standIns: new Map<string, string>() };
  for (const block of content) {
    const binary = binaryOf(block);
    if (!binary) {
      stored.texts.push(textOf(block));
      continue;
    }
    const { data, mediaType } = binary;
    const name = `${block.type}-${stored.files.length + 1}.${mime.getExtension(mediaType) ?? 'bin'}`;
    try {
      const file = await store.write(Buffer.from(data, 'base64'), { name, mediaType });
      stored.files.push(file);
      stored.standIns.set(data, file.url);
    } catch (error) {
      stored.texts.push(`${textOf(block)} could not be stored: ${messageOf(error)}`);
      stored.standIns.set(data, textOf(block));
    }
  }
  stored.standIns.delete('');
  return stored;
}

/** Servers repeat as text the whole of their structured content, its one field, or each item of that. */
function repeats(text: string, structured: unknown): boolean {
  const [only, ...others] = isRecord(structured) ? Object.values(structured) : [];
  const inner = others.length === 0 ? [only, ...(Array.isArray(only) ? (only as unknown[]) : [])] : [];
  const parsed = parseJson(text);
  return [structured, ...inner].some((value) => text === value || isDeepStrictEqual(parsed, { value }));
}

/** Both channels, each said once. Where it can be, this is what a graph gets with more added, so that edges still match. */
export function modelValue({ texts, files, standIns }: StoredContent, given: unknown, isTyped: boolean): unknown {
  const withoutBase64 = (_key: string, value: unknown): unknown => standIns.get(value as string) ?? value;
  const structured: unknown =
    given !== undefined && standIns.size > 0 ? JSON.parse(JSON.stringify(given), withoutBase64) : given;
  if (!isTyped || structured === undefined) {
    const text = bothAsText(texts, structured);
    return files.length === 0 ? text : { $text: text, $files: files };
  }
  const text = texts.filter((each) => !repeats(each, structured)).join('\n');
  const more = { ...(text.trim() && { $text: text }), ...(files.length > 0 && { $files: files }) };
  if (Object.keys(more).length === 0) return structured;
  return isRecord(structured) ? { ...structured, ...more } : { $value: structured, ...more };
}
