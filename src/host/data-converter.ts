import { fileURLToPath } from 'node:url';
import type { DataConverter } from '@temporalio/common';

/** Temporal keeps failure messages and stacks from the codecs unless the failure converter says otherwise. */
export function withEncodedFailures(converter: DataConverter | undefined): DataConverter | undefined {
  if (!converter?.payloadCodecs?.length || converter.failureConverterPath) return converter;
  // The package ships its sources, so this holds from src and from dist.
  const failureConverterPath = fileURLToPath(new URL('../../src/host/encoded-failures.cjs', import.meta.url));
  return { ...converter, failureConverterPath };
}
