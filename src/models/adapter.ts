// What an adapter gets and gives. All that is the same for every protocol is done before and after it.
import type { Json } from '../core/json.js';
import type { Usage } from '../core/usage.js';
import type { AssistantMessage, Citation, ToolMessage, UserMessage } from '../prompt/messages.js';
import type { Delta, ModelParams, ResponseFormat, ToolSpec } from '../prompt/request.js';
import type { Dialect } from './dialect.js';

/** Where a provider is, and how it is called. */
export interface Endpoint {
  readonly prefix: string;
  /** Without a trailing slash. It is empty only for an adapter of your own that was given none. */
  readonly baseUrl: string;
  readonly apiKey: string | undefined;
  readonly headers: Readonly<Record<string, string>>;
  readonly query: Readonly<Record<string, string>>;
  /** The provider's `fetch`, if the configuration gives one. */
  readonly fetch?: typeof fetch;
}

/** A turn of a request. `providerState` is the `state` of an earlier reply, and only ever this model's own. */
export type AdapterMessage = UserMessage | AssistantMessage | ToolMessage;

/** A request that asks for nothing that the dialect lacks. It starts with the user, and does not end with the model. */
export interface AdapterRequest {
  /** Without the provider's prefix. */
  readonly model: string;
  /** Every system message and instruction. It may be empty. */
  readonly system: string;
  readonly messages: readonly AdapterMessage[];
  readonly tools: readonly (ToolSpec & { readonly strict: boolean })[];
  readonly params: Omit<ModelParams, 'responseFormat'>;
  /** `json` asks for any JSON object. A schema's root is an object. */
  readonly format?: 'json' | (Omit<ResponseFormat, 'examples'> & { readonly strict: boolean });
}

/** What comes with a request. */
export interface AdapterContext {
  readonly endpoint: Endpoint;
  readonly dialect: Dialect;
  /** Aborted by a cancel, a timeout or silence. */
  readonly signal: AbortSignal;
  readonly onDelta: (delta: Delta) => void;
  /** Starts the idle timeout again, as a delta does. */
  readonly onProgress: () => void;
  /** Takes the usage so far, which counts if the reply is cut off or cancelled. */
  readonly onUsage?: (usage: Usage | undefined) => void;
  /** Logs that the request is not sent as it was asked for. */
  readonly onWarning?: (message: string) => void;
}

/** A call as the model wrote it. Polder parses the arguments, and replaces an id that is blank or repeated. */
export interface AdapterToolCall {
  id?: string;
  name: string;
  arguments: string;
}

/** A whole reply. */
export interface AdapterReply {
  text: string;
  toolCalls?: readonly AdapterToolCall[];
  reasoning?: string;
  citations?: readonly Citation[];
  usage?: Usage;
  /** The provider's id of the response, and its full name for the model, for telemetry. */
  response?: { id?: string; model?: string };
  /** The output limit ended it. */
  truncated?: boolean;
  /** Comes back with this turn in later requests to the same model at the same endpoint. */
  state?: Json;
}

/** Speaks one protocol. It makes one attempt, and throws a `ModelError` to say whether another is worthwhile. */
export interface ModelAdapter {
  /** What it can do. The provider's own `dialect` wins over this. */
  readonly dialect?: Partial<Dialect>;
  complete(request: AdapterRequest, context: AdapterContext): Promise<AdapterReply>;
}
