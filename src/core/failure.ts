/** Why something failed. Also the `type` of the ApplicationFailure with which a run fails. */
export type ErrorCode =
  | 'InvalidGraph'
  | 'InvalidInput'
  | 'InvalidOutput'
  | 'NodeFailed'
  | 'NodeTimedOut'
  | 'StuckInNode'
  | 'MaxIterationsReached'
  | 'TurnLimitReached'
  | 'NoMemberAvailable'
  | 'BudgetExceeded'
  | 'TimedOut'
  | 'Cancelled'
  | 'Aborted'
  | 'NoBranchSelected'
  | 'MergeConflict'
  | 'MissingStorageValue'
  | 'InvalidStorageValue'
  | 'ContractViolated'
  | 'NotSerializable'
  | 'PayloadTooLarge'
  | 'HistoryTooLarge'
  | 'CodeChanged'
  | 'ModelFailed'
  | 'ModelRefused'
  | 'ContentFiltered'
  | 'ContextLengthExceeded'
  | 'InvalidStructuredOutput'
  | 'ToolFailed'
  | 'InvalidToolCall'
  | 'ToolDenied'
  | 'OutcomeUnknown'
  | 'FileMissing'
  | 'FileAltered'
  | 'FileTooLarge'
  | 'FileStoreUnavailable'
  | 'InvalidLabels'
  | 'InvalidAnswer'
  | 'UnknownRequest'
  | 'AlreadyAnswered'
  | 'InboxFull'
  | 'ScorerFailed'
  | 'InvalidApp'
  | 'InvalidConfig'
  | 'InvalidHistory'
  | 'UnsupportedFormat'
  | 'UnknownAgent'
  | 'UnknownRun'
  | 'UnknownNode'
  | 'RunOpen'
  | 'RunClosed'
  | 'ServerUnavailable'
  | 'NoWorker'
  | 'Unauthenticated'
  | 'Forbidden'
  | 'NotFound'
  | 'TooManyStreams'
  | 'RequestFailed'
  | 'PortInUse'
  | 'InvalidUsage'
  | 'CommandFailed'
  | `app.${string}`;

/** A failure as data. `node` is the path of the node in which it arose. */
export interface Failure {
  code: ErrorCode;
  message: string;
  node?: string;
}

/** One type for the results of tool calls, structured replies and attempted nodes. */
export type Result<T> = { ok: true; value: T } | { ok: false; error: Failure };

/** Marks an AgentError, so that `instanceof` holds across copies of the package. */
export const agentErrorBrand: unique symbol = Symbol.for('polder.AgentError');

/** Throw it from a node or tool to fail with a code of your own. */
export class AgentError extends Error {
  override readonly name: string = 'AgentError';
  readonly code: ErrorCode;
  /** The path of the node in which it arose. Polder fills it in. */
  node: string | undefined;

  /** Thrown from a tool with `retryable: false`, it ends the tool's retries. */
  declare readonly retryable?: boolean;

  constructor(code: ErrorCode, message: string, options: { node?: string; cause?: unknown; retryable?: boolean } = {}) {
    super(message, 'cause' in options ? { cause: options.cause } : undefined);
    this.code = code;
    this.node = options.node;
    if (options.retryable !== undefined) this.retryable = options.retryable;
    Object.defineProperty(this, agentErrorBrand, { value: true });
  }

  static override [Symbol.hasInstance](value: unknown): boolean {
    if (this !== AgentError) return Function.prototype[Symbol.hasInstance].call(this, value);
    return typeof value === 'object' && value !== null && agentErrorBrand in value;
  }
}

export function failed(code: ErrorCode, message: string): { ok: false; error: Failure } {
  return { ok: false, error: { code, message } };
}

export function failureOf({ code, message, node }: AgentError | Failure): Failure {
  return node === undefined ? { code, message } : { code, message, node };
}

export function errorOf({ code, message, node }: Failure): AgentError {
  return new AgentError(code, message, { node });
}

/** The value of a result. A failure is thrown, with its code and node. */
export function unwrap<T>(result: Result<T>): T {
  if (result.ok) return result.value;
  throw errorOf(result.error);
}

/** Code, node and cause on one line. */
export function describeFailure({ code, message, node }: AgentError | Failure): string {
  return node === undefined ? `${code}: ${message}` : `${code} at ${node}: ${message}`;
}

/** The message of whatever was thrown. */
export function messageOf(thrown: unknown): string {
  if (typeof thrown !== 'object' || thrown === null) return String(thrown);
  if ('message' in thrown && typeof thrown.message === 'string') return thrown.message;
  try {
    return JSON.stringify(thrown);
  } catch {
    return 'an object that is not an Error';
  }
}

const endsTheRun: ReadonlySet<ErrorCode> = new Set<ErrorCode>([
  'BudgetExceeded',
  'MaxIterationsReached',
  'HistoryTooLarge',
  'CodeChanged',
  'Aborted',
]);

const limitsOfSubAgents = new WeakSet<AgentError>();

/** Marks a limit as a sub-agent's own. It has ended that sub-agent, and need not end its parent. */
export function markAsSubAgentsOwn(error: AgentError): void {
  limitsOfSubAgents.add(error);
}

/** Whether `attempt()` may turn the error into a value. A limit that could be caught would not be one. */
export function isRecoverable(error: unknown): error is AgentError {
  return error instanceof AgentError && (!endsTheRun.has(error.code) || limitsOfSubAgents.has(error));
}
