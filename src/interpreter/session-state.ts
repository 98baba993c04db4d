import { declaredTool, isTool, toolDefinition, type AnyTool, type ToolDefinition } from '../graph/tool.js';
import type { Message, ModelId, ToolResult } from '../prompt/messages.js';
import type { ModelParams } from '../prompt/request.js';
import { Transcript } from '../prompt/transcript.js';

/** A transcript and the queue of those who use it. A subgraph shares its parent's. */
export class MessageLog {
  /** Appended behind a request that is in flight. */
  queued: Message[] = [];
  private lastTurn: { done: Promise<void>; edits: (() => void)[] } | undefined;

  constructor(
    public transcript: Transcript = Transcript.empty,
    public pendingResults: readonly ToolResult[] = [],
  ) {}

  get busy(): boolean {
    return this.lastTurn !== undefined;
  }

  /** Runs a request after those before it, and after the edits that were made behind them. */
  async turn<T>(request: () => Promise<T>): Promise<T> {
    const before = this.lastTurn;
    let release = (): void => undefined;
    const done = new Promise<void>((resolve) => {
      release = resolve;
    });
    const turn = { done, edits: [] as (() => void)[] };
    this.lastTurn = turn;
    try {
      if (before) await before.done;
      return await request();
    } finally {
      if (this.lastTurn === turn) this.lastTurn = undefined;
      release();
      for (const edit of turn.edits) edit();
    }
  }

  edit(change: () => void): void {
    if (this.lastTurn) this.lastTurn.edits.push(change);
    else change();
  }

  /** The transcript as its users expect it: with their appends, even those that still wait. */
  get visible(): Transcript {
    return this.transcript.append(this.queued, 0);
  }
}

export interface SessionSettings {
  model: ModelId | undefined;
  params: ModelParams;
  tools: readonly ToolDefinition[];
}

/** A session at one moment. */
export interface SessionMark extends SessionSettings {
  transcript: Transcript;
  pendingResults: readonly ToolResult[];
}

/** A log with the settings of one scope. Leaving a scope restores the outer ones by dropping these. */
export class SessionState {
  constructor(
    readonly log: MessageLog,
    public settings: SessionSettings,
    /** The tools that this scope and those around it declare, innermost first. */
    private readonly declared: readonly ToolDefinition[],
    private readonly outer: SessionState | undefined = undefined,
  ) {}

  /** The session of a scope inside this one. */
  nested(log: MessageLog, settings: SessionSettings, declared: readonly ToolDefinition[]): SessionState {
    return new SessionState(log, settings, [...declared, ...this.declared], this);
  }

  fork(): SessionState {
    return new SessionState(new MessageLog(this.log.visible, this.log.pendingResults), this.settings, this.declared);
  }

  mark(): SessionMark {
    return { ...this.settings, transcript: this.log.transcript, pendingResults: this.log.pendingResults };
  }

  restore({ transcript, pendingResults, ...settings }: SessionMark): void {
    this.settings = settings;
    this.log.transcript = transcript;
    this.log.pendingResults = pendingResults;
  }

  toolNamed(name: string): ToolDefinition | undefined {
    return this.declared.find((tool) => tool.name === name) ?? declaredTool(name);
  }

  /** A snapshot holds tools by name, so one that a node made as it ran cannot be carried over. */
  isPortable(): boolean {
    const named = this.settings.tools.every((tool) => this.toolNamed(tool.name) === tool);
    return named && !this.log.busy && (this.outer?.isPortable() ?? true);
  }
}

export function toolDefinitions(tools: readonly (AnyTool | ToolDefinition)[] = []): ToolDefinition[] {
  return [...new Set(tools)].map((tool) => (isTool(tool) ? tool : toolDefinition(tool)));
}
