import { AgentError, type Result } from '../core/failure.js';
import type { Schema } from '../core/schema.js';
import { shorten } from '../core/text.js';
import { FLAG } from '../format/flags.js';
import { MAX_TRACE_TEXT } from '../format/limits.js';
import type { LLMSession, RecordedSession, RequestOptions, StructuredOptions } from '../graph/llm-session.js';
import type { AnyTool } from '../graph/tool.js';
import { candidateByPosition, jsonCandidates } from '../prompt/json-candidates.js';
import { user, type AssistantMessage } from '../prompt/messages.js';
import { pairCalls } from '../prompt/pair-calls.js';
import type { StreamFrame, ToolChoice } from '../prompt/request.js';
import { readWithRepairs, responseFormat } from '../prompt/structured.js';
import { adoptMessage, type Transcript } from '../prompt/transcript.js';
import { FrameStream } from './frame-stream.js';
import { handOver } from './hand-over.js';
import { callModel, type ModelTurn } from './model-call.js';
import { addressedTo, type Place } from './place.js';
import { PromptEditor } from './prompt-editor.js';
import { toolDefinitions, type SessionSettings } from './session-state.js';
import { runTogether } from './together.js';
import type { Visit } from './visit.js';

const TOOL_CHOICE_REMINDERS = 2;
const RECOVERY_EVENT = 'polder.recovery';

/** One request's turn at the log. It may take several model calls, whose ids share its ordinal. */
interface Exchange {
  readonly transcript: Transcript;
  send: (overrides?: Partial<Omit<ModelTurn, 'id'>>) => Promise<AssistantMessage>;
  /** Asks again with a reply and a complaint about it, which the log never sees. */
  complain: (reply: AssistantMessage, complaint: string, settings?: SessionSettings) => Promise<AssistantMessage>;
  append: (reply: AssistantMessage) => AssistantMessage;
}

/** A session as one visit uses it. */
export class Session extends PromptEditor implements RecordedSession {
  constructor(
    private readonly visit: Visit,
    place: Place,
  ) {
    super(place);
  }

  private settingsWith({ model, params, tools }: RequestOptions = {}): SessionSettings {
    const { settings } = this.state;
    return {
      model: model ?? settings.model,
      params: params ? { ...settings.params, ...params } : settings.params,
      tools: tools ? toolDefinitions(tools) : settings.tools,
    };
  }

  private decide(flag: (question: string) => string, live: boolean): boolean {
    const { visit } = this;
    return this.place.run.effects.decide(flag(`${visit.id} ${visit.count(':asked')}`), live);
  }

  private paired(transcript: Transcript): Transcript {
    return transcript.replace(pairCalls(transcript.messages, this.state.log.pendingResults), this.now());
  }

  private exchange<T>(
    settings: SessionSettings,
    converse: (exchange: Exchange) => Promise<T>,
    audience?: RequestOptions['audience'],
  ): Promise<T> {
    const { log } = this.state;
    const id = this.visit.nextCallId();
    let sent = 0;
    let afterLast = user('Continue.');
    const turn = log.turn(() => {
      const transcript = this.paired(log.transcript);
      log.transcript = transcript;
      log.pendingResults = [];
      const send: Exchange['send'] = (overrides) => {
        sent++;
        const callId = sent === 1 ? id : `${id}.${sent}`;
        return callModel(
          { id: callId, transcript, settings, ...overrides },
          this.visit,
          addressedTo(audience, this.place),
        );
      };
      return converse({
        transcript,
        send,
        complain: (reply, complaint, other = settings) => {
          const { last } = transcript;
          if (last === reply) afterLast = user(complaint);
          // Some providers refuse two replies in a row.
          const between = last?.role === 'assistant' ? [afterLast] : [];
          const added = last === reply ? between : [...between, reply, user(complaint)];
          return send({ settings: other, transcript: this.paired(transcript.append(added, this.now())) });
        },
        append: (reply) => {
          const kept = adoptMessage(reply, this.now());
          log.transcript = log.transcript.append([kept], this.now());
          return kept;
        },
      });
    });
    return handOver(turn, this.visit, this.place.run);
  }

  requestLLM(options?: RequestOptions): Promise<AssistantMessage> {
    return this.exchange(
      this.settingsWith(options),
      async ({ send, append }) => append(await send()),
      options?.audience,
    );
  }

  requestLLMWithoutTools(): Promise<AssistantMessage> {
    return this.requestLLM({ tools: [] });
  }

  requestLLMOnlyCallingTools(): Promise<AssistantMessage> {
    return this.requestCall('required', 'one of the tools', () => true);
  }

  requestLLMForceOneTool({ name }: AnyTool): Promise<AssistantMessage> {
    return this.requestCall({ name }, `the tool "${name}"`, (called) => called === name);
  }

  private requestCall(
    toolChoice: ToolChoice,
    wanted: string,
    fits: (name: string) => boolean,
  ): Promise<AssistantMessage> {
    const settings = this.settingsWith({ params: { toolChoice } });
    if (!settings.tools.some((tool) => fits(tool.name))) {
      throw new AgentError(
        'InvalidGraph',
        `The model must call ${wanted}, and is not offered it. List it in the tools of the agent or the subgraph.`,
      );
    }
    return this.exchange(settings, async ({ send, complain, append }) => {
      let reply = await send();
      for (let reminders = 0; !reply.toolCalls.some((call) => fits(call.name)); reminders++) {
        if (reminders === TOOL_CHOICE_REMINDERS) {
          throw new AgentError(
            'ModelFailed',
            `The model was asked ${reminders + 1} times to call ${wanted}, and did not. Say in the prompt what to call it with, or use another model.`,
          );
        }
        reply = await complain(reply, `Answer by calling ${wanted}.`);
      }
      return append(reply);
    });
  }

  requestLLMMultipleChoices(count = 2): Promise<AssistantMessage[]> {
    if (!Number.isInteger(count) || count < 1) {
      throw new AgentError('InvalidGraph', `${count} choices cannot be requested. Use a whole number from 1.`);
    }
    return this.exchange(
      this.settingsWith(),
      ({ send }) => runTogether(this.place.run, () => Array.from({ length: count }, () => send())),
      'server',
    );
  }

  requestLLMStructured<T>(schema: Schema<T>, options: StructuredOptions<T> = {}): Promise<Result<T>> {
    return this.structured(schema, options);
  }

  parseStructured<T>(
    reply: AssistantMessage,
    schema: Schema<T>,
    options: StructuredOptions<T> = {},
  ): Promise<Result<T>> {
    return this.structured(schema, options, reply);
  }

  private structured<T>(
    schema: Schema<T>,
    options: StructuredOptions<T>,
    given?: AssistantMessage,
  ): Promise<Result<T>> {
    const settings = this.settingsWith({
      tools: [],
      params: { responseFormat: responseFormat(schema, options) },
    });
    const repairSettings = { ...settings, model: options.repairModel ?? settings.model };
    return this.exchange(settings, async ({ transcript, send, complain, append }) => {
      const { last } = transcript;
      // A reply that reached this node along an edge is a copy of the one in the transcript.
      const first = given && last?.role === 'assistant' && last.text === given.text ? last : (given ?? (await send()));
      const repair = (invalid: AssistantMessage, complaint: string): Promise<AssistantMessage> =>
        complain(invalid, complaint, repairSettings);
      const find = (text: string): string[] =>
        this.decide(FLAG.weighsJson, true) ? jsonCandidates(text) : candidateByPosition(text);
      const { format } = this.place.run.settings;
      const { result, reply } = await readWithRepairs(first, schema, repair, options.repairs, { find, format });
      if (result.ok && !given) append(reply);
      return result;
    });
  }

  requestLLMStreaming(options?: RequestOptions): AsyncIterable<StreamFrame> {
    const stream = new FrameStream();
    const settings = this.settingsWith(options);
    const request = this.place.run.effects.cancellable(() =>
      this.exchange(
        settings,
        async ({ send, append }) => append(await send({ onFrame: (frame) => stream.push(frame) })),
        options?.audience,
      ),
    );
    const settled = request.result.then(
      (reply) => stream.end(reply),
      (error: unknown) => stream.fail(error),
    );
    return stream.read(() => {
      request.cancel();
      return settled;
    });
  }

  mayRecover(remedy: string | undefined): boolean {
    if (!this.decide(FLAG.recovers, remedy !== undefined)) return false;
    const data = remedy && shorten(remedy, MAX_TRACE_TEXT);
    if (data) this.place.run.effects.journal({ type: 'custom', visit: this.visit.id, name: RECOVERY_EVENT, data });
    return true;
  }

  fork(): LLMSession {
    return new Session(this.visit, { ...this.place, session: this.state.fork(), audience: 'server' });
  }
}
