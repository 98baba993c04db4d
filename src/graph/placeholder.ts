/** One `#{name:field.path}` of a template. */
export interface Placeholder {
  /** As the author wrote it. */
  readonly text: string;
  readonly name: string;
  readonly fields: readonly string[];
}

/** Names in a template that are not storage keys. */
export const RESERVED_NAMES: readonly string[] = ['input', 'agentInput'];
