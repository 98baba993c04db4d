import { DefaultFailureConverter, type DataConverter, type LoadedDataConverter } from '@temporalio/common';
import { isLoadedDataConverter, loadDataConverter } from './sdk-internals.js';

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
