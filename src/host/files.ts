// Text files, as people save them and as other processes read them.
import { mkdirSync } from 'node:fs';
import { dirname } from 'node:path';
import { TextDecoder } from 'node:util';
import Encoding from 'encoding-japanese';
import writeFileAtomic from 'write-file-atomic';

const DECODER_LABELS: Record<string, string> = { UTF16LE: 'utf-16le', UTF16BE: 'utf-16be' };

/** The detector gets the first character only: it would let the zero byte of a later "一" overrule the byte order mark. */
export function decoderFor(start: Uint8Array, { fatal = false }: { fatal?: boolean } = {}): TextDecoder {
  const detected = Encoding.detect(start.subarray(0, 2), ['UTF16LE', 'UTF16BE']);
  return new TextDecoder(detected ? DECODER_LABELS[detected] : 'utf-8', { fatal });
}

/** UTF-8 or UTF-16, which Windows PowerShell writes, as text without its byte order mark. With `fatal`, other bytes throw. */
export function decodeText(bytes: Uint8Array, options: { fatal?: boolean } = {}): string {
  return decoderFor(bytes, options).decode(bytes);
}

/** In one step, so that a worker that starts meanwhile does not read half a file. */
export function replaceFile(file: string, text: string): void {
  mkdirSync(dirname(file), { recursive: true });
  writeFileAtomic.sync(file, text);
}
