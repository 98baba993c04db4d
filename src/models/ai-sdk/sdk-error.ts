// What a package of the AI SDK throws or streams, judged as any provider's error is.
import { messageOf } from '../../core/failure.js';
import { parseJson } from '../../core/json.js';
import { ModelError } from '../gateway.js';
import { providerError } from '../provider-error.js';

interface SdkError extends Error {
  statusCode?: number;
  responseHeaders?: Record<string, string>;
  responseBody?: string;
  isRetryable?: boolean;
}

/** `isStreaming` says that the request was taken, so that what failed is the connection or the provider. */
export function sdkError(error: unknown, isStreaming: boolean): ModelError {
  if (error instanceof ModelError) return error;
  if (!(error instanceof Error))
    return providerError(error, { status: (error as Partial<SdkError> | null)?.statusCode });
  const { statusCode: status = 0, responseHeaders, responseBody = '', isRetryable, message } = error as SdkError;
  if (status >= 300)
    return providerError(parseJson(responseBody)?.value ?? message, { status, headers: new Headers(responseHeaders) });
  // A package may pass on a provider's overflow, block or rate limit in words alone.
  const worded = providerError(message, {});
  if (worded.code !== 'ModelFailed' || worded.isBusy) return worded;
  return new ModelError('ModelFailed', messageOf(error), { retryable: isStreaming || isRetryable });
}
