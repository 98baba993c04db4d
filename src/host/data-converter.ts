import type { Client } from '@temporalio/client';
import { DefaultFailureConverter, type DataConverter, type LoadedDataConverter } from '@temporalio/common';
import proto from '@temporalio/proto';
import { encodeToPayload, isLoadedDataConverter, loadDataConverter } from './sdk-internals.js';

/** Temporal keeps failure messages and stacks from the codecs unless the failure converter says otherwise. */
export function wantsEncodedFailures(converter: DataConverter | undefined): boolean {
  return Boolean(converter?.payloadCodecs?.length) && !converter?.failureConverterPath;
}

/** The converter of a client. It names no file of Polder's, since a bundled client has none. */
export function loadedConverter(converter: DataConverter | undefined): LoadedDataConverter {
  if (isLoadedDataConverter(converter)) return converter;
  const loaded = loadDataConverter(converter);
  if (!wantsEncodedFailures(converter)) return loaded;
  return { ...loaded, failureConverter: new DefaultFailureConverter({ encodeCommonAttributes: true }) };
}

/** A reset's reason passes through no codec, so what a person says is put through them first. */
export async function sealed({ options }: Client, workflowId: string, value: unknown): Promise<string> {
  const context = { type: 'workflow', namespace: options.namespace, workflowId } as const;
  const payload = await encodeToPayload(options.loadedDataConverter, value, context);
  return Buffer.from(proto.temporal.api.common.v1.Payload.encode(payload).finish()).toString('base64');
}
