// Stopping a run between nodes, and carrying it on from data.
import { AgentError } from '../core/failure.js';
import { decodeValue, encodeValue } from '../core/values.js';
import type { Frame, SavedLink, SavedSession } from '../format/state.js';
import type { Message, ModelId, ToolResult } from '../prompt/messages.js';
import type { ModelParams } from '../prompt/request.js';
import { storedMessage, timeOfMessage, Transcript } from '../prompt/transcript.js';
import type { SessionMark, SessionState } from './session-state.js';

/** Unwinds the interpreter, and each level adds its frame. No author's code is on the stack to catch it. */
export class Suspension extends Error {
  readonly frames: Frame[] = [];
  readonly links: SavedLink[] = [];
  private readonly indexes = new Map<Transcript, number>();

  addFrame(frame: Frame): this {
    this.frames.unshift(frame);
    return this;
  }

  saveSession({ transcript, pendingResults, model, params, tools }: SessionMark): SavedSession {
    for (const link of transcript.links((prefix) => this.indexes.has(prefix))) {
      const parent = this.indexes.get(link.parent) ?? -1;
      this.indexes.set(link, this.links.length);
      this.links.push({ parent, at: timeOfMessage(link.last) ?? 0, message: storedMessage(link.last) });
    }
    return {
      transcript: this.indexes.get(transcript) ?? -1,
      pendingResults: encodeValue(pendingResults, 'A tool result'),
      model,
      params: encodeValue(params, "The model's params"),
      tools: tools.map((tool) => tool.name),
    };
  }
}

export function codeChanged(what: string): AgentError {
  return new AgentError(
    'CodeChanged',
    `The run was carried over ${what}, which the code no longer has there. Deploy the code that it ran on, and resume it.`,
  );
}

/** The transcript that each saved link ends. */
export function restoreTranscripts(links: readonly SavedLink[]): Transcript[] {
  const transcripts: Transcript[] = [];
  for (const { parent, at, message } of links) {
    transcripts.push((transcripts[parent] ?? Transcript.empty).append([decodeValue(message) as Message], at));
  }
  return transcripts;
}

/** Hands out a saved position, outermost frame first. */
export class StateReader {
  private readonly frames: Frame[];

  constructor(
    frames: readonly Frame[],
    private readonly transcripts: readonly Transcript[],
  ) {
    this.frames = [...frames];
  }

  takeFrame<Kind extends Frame['kind']>(kind: Kind, name: string): Extract<Frame, { kind: Kind }> {
    const frame = this.frames.shift();
    if (frame?.kind === kind && frame.name === name) return frame as Extract<Frame, { kind: Kind }>;
    throw codeChanged(`inside "${frame?.name ?? name}"`);
  }

  session(saved: SavedSession, scope: SessionState): SessionMark {
    return {
      transcript: this.transcripts[saved.transcript] ?? Transcript.empty,
      pendingResults: decodeValue(saved.pendingResults) as ToolResult[],
      model: saved.model as ModelId | undefined,
      params: decodeValue(saved.params) as ModelParams,
      tools: saved.tools.map((name) => {
        const tool = scope.toolNamed(name);
        if (!tool) throw codeChanged(`with the tool "${name}" on offer`);
        return tool;
      }),
    };
  }
}
