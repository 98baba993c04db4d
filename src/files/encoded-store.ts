// Files through the codecs of payloads. Stored format: a mark, the SHA-256 of the rest in hex, and a protobuf Payload.
// That hash tells an altered file from a codec that fails. A file that no codec has seen is only its bytes.
import type { Payload, PayloadCodec } from '@temporalio/common';
import proto from '@temporalio/proto';
import { AgentError, messageOf } from '../core/failure.js';
import { FILE_SCHEME } from '../core/files.js';
import { sha256, type Store } from './store.js';

const MARK = 'polder-encoded-1:';
const HEADER_BYTES = MARK.length + 64;
const PLAIN = 'binary/plain';

const { Payload: Wire } = proto.temporal.api.common.v1;
const textOf = (bytes?: Uint8Array): string => new TextDecoder().decode(bytes);

async function encode(bytes: Uint8Array, codecs: readonly PayloadCodec[]): Promise<Uint8Array> {
  let payloads: Payload[] = [{ metadata: { encoding: Buffer.from(PLAIN) }, data: bytes }];
  for (const codec of codecs) payloads = await codec.encode(payloads);
  const body = Wire.encode(payloads[0] as Payload).finish();
  return Buffer.concat([Buffer.from(MARK + sha256(body)), body]);
}

/** Nothing if the codecs leave it encoded. */
async function decode(body: Uint8Array, codecs: readonly PayloadCodec[]): Promise<Uint8Array | undefined> {
  let payloads: Payload[] = [Wire.decode(body)];
  for (const codec of codecs.toReversed()) payloads = await codec.decode(payloads);
  const { metadata, data } = payloads[0] ?? {};
  // Protobuf reads no bytes as an empty array.
  return textOf(metadata?.encoding) === PLAIN ? (data?.length ? data : new Uint8Array()) : undefined;
}

/** The Payload of an intact encoded file. A plain file may be a copy of one, and then fits its own hash. */
function bodyOf(stored: Uint8Array, hash: string): Uint8Array | undefined {
  const [header, body] = [textOf(stored.subarray(0, HEADER_BYTES)), stored.subarray(HEADER_BYTES)];
  return header.startsWith(MARK) && header === MARK + sha256(body) && sha256(stored) !== hash ? body : undefined;
}

/** Reads files of both kinds, whichever kind it writes. */
export function encodedStore(store: Store, codecs: readonly PayloadCodec[], encodes: boolean): Store {
  // A codec may call a key service, which may be back soon.
  const codecFailed = (hash: string) => (cause: unknown) => {
    const message = `A payload codec failed on ${FILE_SCHEME}${hash} in ${store.place}: ${messageOf(cause)}`;
    throw new AgentError('FileStoreUnavailable', message, { cause, retryable: true });
  };
  return {
    place: store.place,

    async get(hash) {
      const stored = await store.get(hash);
      const body = stored && bodyOf(stored, hash);
      if (!body) return stored;
      const bytes = await decode(body, codecs).catch(codecFailed(hash));
      if (bytes) return bytes;
      throw new AgentError(
        'InvalidConfig',
        `The file ${FILE_SCHEME}${hash} in ${store.place} is encrypted. Give the dataConverter that it was written with.`,
        { retryable: false },
      );
    },

    async put(hash, bytes) {
      await store.put(hash, encodes ? await encode(bytes, codecs).catch(codecFailed(hash)) : bytes);
    },
  };
}
