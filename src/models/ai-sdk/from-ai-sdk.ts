// A provider of Vercel's AI SDK as an adapter. Its models are taken by their shape, so `ai` is no dependency.
import { AgentError } from '../../core/failure.js';
import type { ModelAdapter } from '../adapter.js';
import { ModelError } from '../gateway.js';
import { callOptions, type Version } from './call-options.js';
import { readStream, type StreamPart } from './read-stream.js';
import { sdkError } from './sdk-error.js';

interface LanguageModel {
  readonly specificationVersion: Version;
  doStream(options: object): PromiseLike<{
    stream: AsyncIterable<StreamPart>;
    response?: { headers?: Record<string, string> };
  }>;
}

function languageModel(given: unknown, name: string): LanguageModel {
  const { specificationVersion: version, doStream } = (given ?? {}) as Record<string, unknown>;
  if (typeof doStream !== 'function')
    throw new ModelError('ModelFailed', `The function given to fromAiSdk returned no language model for "${name}".`);
  if (version !== 'v3' && version !== 'v4') {
    const remedy = "Use a release of the provider's package that is made for AI SDK 6 or 7.";
    throw new ModelError('ModelFailed', `fromAiSdk takes models of v3 and v4, not ${String(version)}. ${remedy}`);
  }
  return given as LanguageModel;
}

/** Any provider of Vercel's AI SDK 6 or 7, such as `createAmazonBedrock(...)`, as a provider's `adapter`. */
export function fromAiSdk(provider: (modelName: string) => unknown): ModelAdapter {
  if (typeof provider !== 'function')
    throw new AgentError('InvalidConfig', 'fromAiSdk takes a provider, such as `bedrock`, and not one of its models.');
  return {
    // Nothing is known of the server behind the package. Bedrock drops past calls from a request without tools.
    dialect: { toolChoice: 'required', structuredOutput: 'schema', mayIgnoreSchema: true, callsNeedTools: true },
    async complete(request, context) {
      const { signal: abortSignal, endpoint, onWarning } = context;
      let answer: Awaited<ReturnType<LanguageModel['doStream']>>;
      try {
        const model = languageModel(provider(request.model), request.model);
        const version = model.specificationVersion;
        if (version === 'v3' && request.params.reasoning)
          onWarning?.("A package for AI SDK 6 takes no `reasoning`. Set the provider's own option in providerOptions.");
        answer = await model.doStream({ ...callOptions(request, version), abortSignal, headers: endpoint.headers });
      } catch (error) {
        throw sdkError(error, false);
      }
      return readStream(answer.stream, answer.response?.headers, context);
    },
  };
}
