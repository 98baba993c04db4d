// The boundary between the model activity and whatever answers it.
import { AgentError, type ErrorCode } from '../core/failure.js';
import type { Usage } from '../core/usage.js';
import type { AssistantMessage } from '../prompt/messages.js';
import type { Delta, ModelRequest } from '../prompt/request.js';

/** What comes with one attempt at a request. */
export interface ModelAttempt {
  /** From 1. */
  readonly attempt: number;
  /** The path of the node that asks. */
  readonly node: string;
  readonly signal: AbortSignal;
  /** `restart` voids the deltas so far, as when a fallback takes over. */
  readonly onDelta: (delta: Delta | { type: 'restart' }) => void;
}

/** What Polder's own callers add for its own gateways. */
export interface OwnAttempt extends ModelAttempt {
  /** Takes what a request was charged that is neither in the reply nor in the error, as when a fallback replaces it. */
  readonly onLost?: (usage: Usage | undefined) => void;
  /** Takes what the provider calls the response that became the reply, and the model that wrote it. */
  readonly onResponse?: (response: { id?: string; model?: string }) => void;
}

/** Answers model requests. With a `responseFormat`, the reply's text is JSON in the shape of its schema. */
export interface ModelGateway {
  complete(request: ModelRequest, attempt: ModelAttempt): Promise<AssistantMessage>;
}

/** A gateway as Polder sees it. One that a user wrote fits too. */
export interface OwnGateway extends ModelGateway {
  /** It takes `ShownResult`s. Any other gets the files of tool results in a user message after them. */
  readonly takesFilesInResults?: boolean;
  complete(request: ModelRequest, attempt: OwnAttempt): Promise<AssistantMessage>;
}

/** A failed attempt. Temporal makes another only if it is `retryable`. */
export class ModelError extends AgentError {
  override readonly retryable: boolean;
  readonly retryAfterMs: number | undefined;
  /** What the provider charged for it all the same. */
  readonly usage: Usage | undefined;

  constructor(
    code: ErrorCode,
    message: string,
    options: { retryable?: boolean; retryAfterMs?: number; usage?: Usage } = {},
  ) {
    super(code, message);
    this.retryable = options.retryable ?? false;
    this.retryAfterMs = options.retryAfterMs;
    this.usage = options.usage;
  }
}
