// Typed items out of a reply that is still being written.
import {
  AgentError,
  shorten,
  validate,
  validateJson,
  type Result,
  type AnySchema,
  type StreamFrame,
} from '../../graph/kit.js';
import { preview } from '../wording.js';
import { JsonSplitter } from './json-splitter.js';
import { MarkdownSplitter, type MarkdownSection } from './markdown-splitter.js';

/** One step of a stream of items. */
export type ItemFrame<T> =
  | { type: 'item'; item: T }
  /** The request is being retried: the items so far are void, and may come again. */
  | { type: 'restart' };

/** Settings of a stream of items. */
export interface ItemOptions {
  /** Leave out an item that does not fit the schema or was cut off, and do not fail. */
  skipInvalid?: boolean;
}

interface Splitter<Piece> {
  /** The pieces that this text completes. */
  push(text: string): Piece[];
  /** The pieces that the end of the reply completes, or why the reply is incomplete. */
  end(): Piece[] | string;
}

const REMEDY = 'Say in the prompt what form to write in, or set skipInvalid.';

async function* items<Piece, T>(
  frames: AsyncIterable<StreamFrame>,
  newSplitter: () => Splitter<Piece>,
  parse: (piece: Piece) => Promise<Result<T>>,
  { skipInvalid }: ItemOptions,
): AsyncGenerator<ItemFrame<T>> {
  let splitter = newSplitter();
  let handedOver = false;
  for await (const frame of frames) {
    let pieces: Piece[] | string = [];
    if (frame.type === 'textDelta') pieces = splitter.push(frame.text);
    else if (frame.type === 'end') pieces = frame.message.truncated ? 'the output limit cut it off' : splitter.end();
    else if (frame.type === 'restart') {
      splitter = newSplitter();
      if (handedOver) yield frame;
      handedOver = false;
    }
    if (typeof pieces === 'string') {
      if (skipInvalid) return;
      throw new AgentError('InvalidStructuredOutput', `The streamed reply is incomplete: ${pieces}. ${REMEDY}`);
    }
    for (const piece of pieces) {
      const parsed = await parse(piece);
      if (parsed.ok) {
        handedOver = true;
        yield { type: 'item', item: parsed.value };
      } else if (!skipInvalid) throw new AgentError(parsed.error.code, `${parsed.error.message}. ${REMEDY}`);
    }
  }
}

function fit<T>(schema: AnySchema<T>, value: unknown): Promise<Result<T>> {
  return validate(schema, value, 'InvalidStructuredOutput', `The item ${preview(value)} does not fit the schema`);
}

/**
 * An item for each section of a Markdown stream, as soon as the next begins. `read` maps a section to
 * what the schema validates. Sections start at headings of `level`, by default 1.
 */
export function markdownItems<T>(
  frames: AsyncIterable<StreamFrame>,
  schema: AnySchema<T>,
  options: ItemOptions & { read: (section: MarkdownSection) => unknown; level?: number },
): AsyncIterable<ItemFrame<T>> {
  const { read, level = 1 } = options;
  return items(
    frames,
    () => new MarkdownSplitter(level),
    (section) => fit(schema, read(section)),
    options,
  );
}

/**
 * An item for each element of a streamed JSON array, or each of a series of objects, as soon as it
 * closes. With `field`, the array is that field of an object.
 */
export function jsonItems<T>(
  frames: AsyncIterable<StreamFrame>,
  schema: AnySchema<T>,
  options: ItemOptions & { field?: string } = {},
): AsyncIterable<ItemFrame<T>> {
  const parse = (text: string): Promise<Result<T>> =>
    validateJson(schema, text, 'InvalidStructuredOutput', `The item ${shorten(text.trim(), 300)}`);
  return items(frames, () => new JsonSplitter(options.field), parse, options);
}

/** The items since the last restart. */
export async function collectItems<T>(frames: AsyncIterable<ItemFrame<T>>): Promise<T[]> {
  let collected: T[] = [];
  for await (const frame of frames) {
    if (frame.type === 'restart') collected = [];
    else collected.push(frame.item);
  }
  return collected;
}
