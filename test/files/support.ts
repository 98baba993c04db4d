import { createHash, randomBytes } from 'node:crypto';
import type { DataConverter } from '@temporalio/common';
import { encryptionCodec } from '../../examples/deployment/codec.js';

export const PDF = { name: 'invoice.pdf', mediaType: 'application/pdf' };
export const PNG = { name: 'chart.png', mediaType: 'image/png' };

export const bytesOf = (text: string) => new TextEncoder().encode(text);
export const hashOf = (bytes: Uint8Array) => createHash('sha256').update(bytes).digest('hex');
export const urlOf = (bytes: Uint8Array) => `polder-file:${hashOf(bytes)}`;

/** With a key of its own. */
export const encrypting = () =>
  ({ payloadCodecs: [encryptionCodec(randomBytes(32).toString('hex'))] }) satisfies DataConverter;
