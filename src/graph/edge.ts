import { andThen } from '../core/awaitable.js';
import type { Failure, Result } from '../core/failure.js';
import type { Awaitable } from '../core/json.js';
import {
  toolResults,
  user,
  type AssistantMessage,
  type ToolCall,
  type ToolMessage,
  type ToolResult,
  type UserMessage,
} from '../prompt/messages.js';
import type { Context } from './context.js';
import type { Target } from './node.js';
import type { Tool } from './tool.js';

/** The parts of a reply, as `onMessageParts` passes them on. */
export interface MessageParts {
  text: string;
  reasoning: string;
  toolCalls: readonly ToolCall[];
}

/**
 * Any value. As a constraint it makes the compiler keep the text and boolean literals that tell a union's members
 * apart. `const` would also make lists readonly, and fix a counter at its first value.
 */
// eslint-disable-next-line @typescript-eslint/no-empty-object-type -- with null and undefined, it is `unknown`
export type KeepsLiterals = LiteralHint | {} | null | undefined;
export type LiteralHint = '' | boolean | LiteralFields;
export interface LiteralFields {
  readonly [field: string]: LiteralHint;
  readonly [index: number]: LiteralFields;
}

/** An edge on its way to a target. Operators apply left to right, and the first edge that matches is taken. */
export interface Edge<out T> {
  onCondition<Narrow extends T>(test: (value: T, ctx: Context) => value is Narrow): Edge<Narrow>;
  onCondition(test: (value: T, ctx: Context) => Awaitable<boolean>): Edge<T>;
  /** Text and boolean literals keep their types, so that `{ kind: 'a' }` fits a union. */
  transformed<Next extends KeepsLiterals>(map: (value: T, ctx: Context) => Awaitable<Next>): Edge<Next>;
  /** Matches a Date, Map, Set, Array or Uint8Array: instances of other classes cannot pass between nodes. */
  onIsInstance<Instance>(type: abstract new (...args: never[]) => Instance): Edge<T & Instance>;
  /** Matches a reply that has text and no calls. */
  onTextMessage(this: Edge<AssistantMessage>, test?: (text: string) => boolean): Edge<string>;
  /** Passes on the calls that pass. The others are answered as not run. */
  onToolCalls(this: Edge<AssistantMessage>, test?: (call: ToolCall) => boolean): Edge<readonly ToolCall[]>;
  /** Passes on the first call of this tool that passes. Its arguments are validated only when it runs. */
  onToolCall<Args>(
    this: Edge<AssistantMessage>,
    tool: Tool<Args, unknown>,
    test?: (args: Args) => boolean,
  ): Edge<ToolCall>;
  /** Matches a reply that has such a part, whatever else it has. */
  onMessageParts<Kind extends keyof MessageParts>(this: Edge<AssistantMessage>, kind: Kind): Edge<MessageParts[Kind]>;
  onSuccessful<V>(this: Edge<Result<V>>, test?: (value: V) => boolean): Edge<V>;
  /** For an edge that sources of different outputs share. */
  onSuccessful<R extends Result<unknown>>(
    this: Edge<R>,
    test?: (value: Extract<R, { ok: true }>['value']) => boolean,
  ): Edge<Extract<R, { ok: true }>['value']>;
  onFailure(this: Edge<Result<unknown>>, test?: (error: Failure) => boolean): Edge<Failure>;
  asUserMessage(this: Edge<string>): Edge<UserMessage>;
  asUserMessage(text: (value: T) => string): Edge<UserMessage>;
  /** A message of the results that pass. */
  asToolResultMessage(this: Edge<readonly ToolResult[]>, test?: (result: ToolResult) => boolean): Edge<ToolMessage>;
  /** Text for the diagram. */
  label(text: string): Edge<T>;
  forwardTo(target: Target<T>): void;
}

/** What a step returns when the edge is not taken. */
export const NO_MATCH: unique symbol = Symbol.for('polder.noMatch');

export interface EdgeStep {
  /** The operator's name. */
  readonly operator: string;
  /** The tool, part, class or named function that it was given. */
  readonly subject?: string;
  /** It may refuse a value. */
  readonly conditional: boolean;
  /** `onSuccessful` or `onFailure` was given a test, so it may refuse its own kind of result too. */
  readonly filtered?: boolean;
  /** The author's function, if it is passed the context and so may touch storage. */
  readonly callback?: (value: never, ctx: Context) => unknown;
  readonly apply: (value: never, ctx: Context) => unknown;
}

/** How a builder hears of its edges. */
export interface EdgeSink {
  opened(draft: EdgeDraft): void;
  extended(draft: EdgeDraft): void;
  closed(draft: EdgeDraft, target: unknown): void;
}

type Test<T> = (value: T) => boolean;
type WithContext<R> = (value: unknown, ctx: Context) => Awaitable<R>;

const always = (): boolean => true;

/** The one implementation of `Edge`. Each operator makes a new draft, so a draft can be reused. */
export class EdgeDraft {
  constructor(
    private readonly sink: EdgeSink,
    readonly steps: readonly EdgeStep[] = [],
    readonly text?: string,
  ) {
    sink.opened(this);
  }

  private with(step: EdgeStep): EdgeDraft {
    this.sink.extended(this);
    return new EdgeDraft(this.sink, [...this.steps, step], this.text);
  }

  private matching(operator: string, apply: (value: never) => unknown, subject?: string): EdgeDraft {
    return this.with({ operator, subject, conditional: true, apply });
  }

  private onResult(operator: string, test: Test<never>, apply: (value: never) => unknown): EdgeDraft {
    return this.with({ operator, conditional: true, filtered: test !== always, apply });
  }

  private mapping(operator: string, apply: (value: never) => unknown): EdgeDraft {
    return this.with({ operator, conditional: false, apply });
  }

  private calling(callback: WithContext<unknown>, step: EdgeStep): EdgeDraft {
    return this.with({ ...step, callback, subject: callback.name || undefined });
  }

  onCondition(test: WithContext<boolean>): EdgeDraft {
    const apply = (value: unknown, ctx: Context): unknown =>
      andThen(test(value, ctx), (passed) => (passed ? value : NO_MATCH));
    return this.calling(test, { operator: 'onCondition', conditional: true, apply });
  }

  transformed(map: WithContext<unknown>): EdgeDraft {
    return this.calling(map, { operator: 'transformed', conditional: false, apply: map });
  }

  onIsInstance(type: abstract new () => unknown): EdgeDraft {
    return this.matching('onIsInstance', (value: unknown) => (value instanceof type ? value : NO_MATCH), type.name);
  }

  onTextMessage(test: Test<string> = always): EdgeDraft {
    return this.matching('onTextMessage', ({ text, toolCalls }: AssistantMessage) =>
      toolCalls.length === 0 && text.trim() !== '' && test(text) ? text : NO_MATCH,
    );
  }

  onToolCalls(test: Test<ToolCall> = always): EdgeDraft {
    return this.matching('onToolCalls', ({ toolCalls }: AssistantMessage) => {
      const passing = toolCalls.filter((call) => test(call));
      return passing.length > 0 ? passing : NO_MATCH;
    });
  }

  onToolCall(tool: { name: string }, test?: Test<unknown>): EdgeDraft {
    const passes = ({ name, args, malformedArgs }: ToolCall): boolean =>
      name === tool.name && (!test || (malformedArgs === undefined && test(args)));
    return this.matching(
      'onToolCall',
      ({ toolCalls }: AssistantMessage) => toolCalls.find(passes) ?? NO_MATCH,
      tool.name,
    );
  }

  onMessageParts(kind: keyof MessageParts): EdgeDraft {
    return this.matching(
      'onMessageParts',
      (reply: AssistantMessage) => (reply[kind]?.length ? reply[kind] : NO_MATCH),
      kind,
    );
  }

  onSuccessful(test: Test<unknown> = always): EdgeDraft {
    return this.onResult('onSuccessful', test, (result: Result<unknown>) =>
      result.ok && test(result.value) ? result.value : NO_MATCH,
    );
  }

  onFailure(test: Test<Failure> = always): EdgeDraft {
    return this.onResult('onFailure', test, (result: Result<unknown>) =>
      !result.ok && test(result.error) ? result.error : NO_MATCH,
    );
  }

  asUserMessage(text: (value: unknown) => string = String): EdgeDraft {
    return this.mapping('asUserMessage', (value: unknown) => user(text(value)));
  }

  asToolResultMessage(test: Test<ToolResult> = always): EdgeDraft {
    return this.mapping('asToolResultMessage', (results: readonly ToolResult[]) =>
      toolResults(results.filter((result) => test(result))),
    );
  }

  label(text: string): EdgeDraft {
    this.sink.extended(this);
    return new EdgeDraft(this.sink, this.steps, text);
  }

  forwardTo(target: unknown): void {
    this.sink.closed(this, target);
  }
}

/** An edge's label, or else its operators. Empty for a plain edge. */
export function describeEdge({ steps, label }: { steps: readonly EdgeStep[]; label?: string }): string {
  const conditions = steps.filter((step) => step.conditional);
  const shown = conditions.length > 0 ? conditions : steps;
  return label ?? shown.map(({ operator, subject }) => (subject ? `${operator}(${subject})` : operator)).join(', ');
}
