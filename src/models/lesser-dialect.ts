// No table knows every model. When a provider refuses one feature, the request is made another way.
import type { AdapterRequest } from './adapter.js';
import type { Dialect } from './dialect.js';
import { ProviderError } from './provider-error.js';

interface Concession {
  readonly complaint: RegExp;
  /** The change, if the request used what is complained of. */
  readonly change: (request: AdapterRequest) => Partial<Dialect> | false;
  /** The refusal is of the feature, not of this request's use of it. */
  readonly lasting?: boolean;
}

const CONCESSIONS: readonly Concession[] = [
  {
    complaint: /tool[_ ]choice/i,
    change: ({ params }) => params.toolChoice !== undefined && { toolChoice: 'auto' },
    lasting: true,
  },
  {
    complaint: /(temperature|top_p).*(support|deprecated|not permitted|cannot|only)|unsupported.*(temperature|top_p)/i,
    change: ({ params }) => (params.temperature ?? params.topP) !== undefined && { sampling: false },
    lasting: true,
  },
  {
    complaint: /schema for function|tools\b.*(strict|parameters)/i,
    change: ({ tools }) => tools.some((tool) => tool.strict) && { strictTools: false },
  },
  {
    complaint: /response[_ ]format|json[_ ](schema|object|mode)|(text|output_config)\.format|output.format|schema/i,
    change: ({ format }) => format !== undefined && { structuredOutput: 'none' },
  },
  {
    complaint: /encrypted.content|signature|thinking.{1,3}block|block_binding|reasoning/i,
    change: ({ messages }) => messages.some((message) => 'providerState' in message) && { reasoningState: false },
  },
];

/** What to do without, if the error is a refusal of something that the request can do without. */
export function concessionFor(
  error: unknown,
  request: AdapterRequest,
): { change: Partial<Dialect>; lasting?: boolean } | undefined {
  // OpenRouter answers 404 when none of a model's hosts has the feature.
  const isRefusal =
    error instanceof ProviderError && error.code === 'ModelFailed' && [400, 404, 422].includes(error.status ?? 0);
  if (!isRefusal) return undefined;
  for (const { complaint, change, lasting } of CONCESSIONS) {
    const lesser = complaint.test(error.message) && change(request);
    if (lesser) return { change: lesser, lasting };
  }
  return undefined;
}
