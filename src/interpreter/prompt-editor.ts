import { AgentError } from '../core/failure.js';
import { copyValue } from '../core/values.js';
import { asTool, type AnyTool } from '../graph/tool.js';
import type { Message, ModelId, ToolResult } from '../prompt/messages.js';
import type { ModelParams } from '../prompt/request.js';
import { adoptMessage, timeOfMessage } from '../prompt/transcript.js';
import { dropLast, dropUnansweredCalls, keepFrom, keepLast } from '../prompt/trim.js';
import type { Place } from './place.js';
import { toolDefinitions, type SessionSettings, type SessionState } from './session-state.js';

/** The half of a session that calls no model: its settings and its prompt. */
export class PromptEditor {
  protected readonly state: SessionState;

  constructor(protected readonly place: Place) {
    this.state = place.session;
  }

  private change(settings: Partial<SessionSettings>): void {
    this.state.settings = { ...this.state.settings, ...settings };
  }

  protected now(): number {
    return this.place.run.effects.now();
  }

  get model(): ModelId {
    const model = this.place.run.settings.model ?? this.state.settings.model;
    if (!model) throw new AgentError('InvalidGraph', 'No model is set. Give the agent or the subgraph a model.');
    return model;
  }

  set model(model: ModelId) {
    this.change({ model });
  }

  /** Scopes and forks share one object, so it is frozen: assign a new one. */
  get params(): ModelParams {
    return Object.freeze(this.state.settings.params);
  }

  set params(params: ModelParams) {
    this.change({ params: copyValue(params, "The model's params") });
  }

  get tools(): readonly AnyTool[] {
    return this.state.settings.tools.map((tool) => asTool(tool));
  }

  set tools(tools: readonly AnyTool[]) {
    this.change({ tools: toolDefinitions(tools) });
  }

  get prompt(): readonly Message[] {
    return this.state.log.visible.messages;
  }

  get pendingResults(): readonly ToolResult[] {
    return copyValue(this.state.log.pendingResults, 'A tool result');
  }

  timeOf(message: Message): number | undefined {
    return timeOfMessage(message);
  }

  appendPrompt(...messages: Message[]): void {
    const { log } = this.state;
    const copies = messages.map((message) => adoptMessage(message, this.now()));
    log.queued.push(...copies);
    log.edit(() => {
      log.transcript = log.transcript.append(log.queued.splice(0, copies.length), this.now());
    });
  }

  rewritePrompt(rewrite: (prompt: readonly Message[]) => readonly Message[]): void {
    const { log } = this.state;
    log.edit(() => {
      log.transcript = log.transcript.replace(rewrite(log.transcript.messages), this.now());
    });
  }

  clearHistory(): void {
    this.rewritePrompt(() => []);
  }

  leaveLastNMessages(count: number): void {
    this.rewritePrompt((prompt) => keepLast(prompt, count));
  }

  dropLastNMessages(count: number): void {
    this.rewritePrompt((prompt) => dropLast(prompt, count));
  }

  leaveMessagesFromTimestamp(time: Date | number): void {
    this.rewritePrompt((prompt) => {
      const first = prompt.findIndex((message) => message.role !== 'system' && (timeOfMessage(message) ?? 0) >= +time);
      return keepFrom(prompt, first < 0 ? prompt.length : first);
    });
  }

  dropTrailingToolCalls(): void {
    this.rewritePrompt(dropUnansweredCalls);
  }
}
