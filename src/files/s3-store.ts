import type * as Sdk from '@aws-sdk/client-s3';
import type { S3Options } from './store-options.js';
import { storeUnavailable, type Store } from './store.js';

const CONNECT_TIMEOUT_MS = 10_000;
const IDLE_TIMEOUT_MS = 60_000;

async function connect({ region = 'us-east-1', endpoint, credentials }: S3Options): Promise<Sdk.S3> {
  const { S3 } = await import('@aws-sdk/client-s3');
  return new S3({
    region,
    endpoint,
    forcePathStyle: endpoint !== undefined,
    // With these two given, the SDK has nothing to ask of a metadata address. It writes on the keys that it gets.
    credentials: typeof credentials === 'function' ? credentials : { ...credentials },
    defaultsMode: 'standard',
    // Every read is checked against its hash, and not every S3 server knows AWS's checksums.
    requestChecksumCalculation: 'WHEN_REQUIRED',
    responseChecksumValidation: 'WHEN_REQUIRED',
    requestHandler: { connectionTimeout: CONNECT_TIMEOUT_MS, socketTimeout: IDLE_TIMEOUT_MS },
  });
}

/** Wrong keys, a wrong region or a wrong bucket stay wrong. */
function mayPass(error: unknown): boolean {
  const { name, $metadata } = error as Partial<Sdk.S3ServiceException>;
  const status = $metadata?.httpStatusCode ?? 0;
  return status < 300 || status >= 500 || [408, 409, 429].includes(status) || name === 'RequestTimeout';
}

/** One object for each hash. */
export function s3Store(options: S3Options): Store {
  const { bucket, prefix = '' } = options;
  const place = `s3://${bucket}/${prefix}`;
  let connecting: Promise<Sdk.S3> | undefined;
  const client = (): Promise<Sdk.S3> => (connecting ??= connect(options));
  return {
    place,

    async get(hash) {
      try {
        const { Body } = await (await client()).getObject({ Bucket: bucket, Key: prefix + hash });
        return await Body?.transformToByteArray();
      } catch (error) {
        if ((error as Error).name === 'NoSuchKey') return undefined;
        throw storeUnavailable(place, error, mayPass(error));
      }
    },

    async put(hash, bytes) {
      try {
        await (await client()).putObject({ Bucket: bucket, Key: prefix + hash, Body: bytes });
      } catch (error) {
        throw storeUnavailable(place, error, mayPass(error));
      }
    },
  };
}
