// AES-256-GCM over each whole payload. A real one would also name its key, so that keys can be rotated.
import { createCipheriv, createDecipheriv, randomBytes } from 'node:crypto';
import type { Payload, PayloadCodec } from '@temporalio/common';

const ENCODING = Buffer.from('binary/encrypted');
const NONCE_BYTES = 12;
const TAG_BYTES = 16;

const base64 = (bytes?: Uint8Array | null): string => Buffer.from(bytes ?? []).toString('base64');

function pack({ metadata, data }: Payload): Buffer {
  const header = Object.entries(metadata ?? {}).map(([name, value]) => [name, base64(value)]);
  return Buffer.concat([Buffer.from(`${JSON.stringify(header)}\n`), data ?? Buffer.alloc(0)]);
}

function unpack(bytes: Buffer): Payload {
  const end = bytes.indexOf('\n');
  const header = JSON.parse(bytes.subarray(0, end).toString()) as [string, string][];
  const metadata = Object.fromEntries(header.map(([name, value]) => [name, Buffer.from(value, 'base64')]));
  return { metadata, data: new Uint8Array(bytes.subarray(end + 1)) };
}

/** `hexKey` is 64 hexadecimal digits. */
export function encryptionCodec(hexKey = ''): PayloadCodec {
  const key = Buffer.from(hexKey, 'hex');
  if (key.length !== 32) throw new Error('The payload key must be 64 hexadecimal digits.');

  function encrypt(payload: Payload): Payload {
    const nonce = randomBytes(NONCE_BYTES);
    const cipher = createCipheriv('aes-256-gcm', key, nonce);
    const data = Buffer.concat([nonce, cipher.update(pack(payload)), cipher.final(), cipher.getAuthTag()]);
    return { metadata: { encoding: ENCODING }, data };
  }

  function decrypt(payload: Payload): Payload {
    const { metadata, data } = payload;
    if (!data || !metadata?.encoding || !ENCODING.equals(metadata.encoding)) return payload;
    const decipher = createDecipheriv('aes-256-gcm', key, data.subarray(0, NONCE_BYTES));
    decipher.setAuthTag(data.subarray(-TAG_BYTES));
    return unpack(Buffer.concat([decipher.update(data.subarray(NONCE_BYTES, -TAG_BYTES)), decipher.final()]));
  }

  return { encode: async (payloads) => payloads.map(encrypt), decode: async (payloads) => payloads.map(decrypt) };
}
