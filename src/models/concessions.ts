// No table knows every model. When a provider refuses one feature, that request alone is made another way.
import type { ModelParams, ModelRequest } from '../prompt/request.js';
import type { AdapterRequest } from './adapter.js';
import type { Dialect, FullDialect, Quirks } from './dialect.js';
import { ProviderError } from './provider-error.js';
import { hasResultFiles, withoutResultFiles } from './result-files.js';

/** What a request is made from. */
export interface Terms {
  readonly asked: ModelRequest;
  readonly dialect: FullDialect;
}

interface Change {
  /** What a user could have configured. */
  readonly dialect?: Partial<Dialect>;
  readonly quirks?: Quirks;
  readonly params?: ModelParams;
  readonly messages?: ModelRequest['messages'];
}

interface Concession {
  /** Completes "the request is made again". */
  readonly how: string;
  readonly complaint: RegExp;
  /** The change, if the request used what is complained of. */
  readonly change: (sent: AdapterRequest, terms: Terms) => Change | false;
}

const refusalOf = (name: string): RegExp =>
  new RegExp(`${name}.*(support|deprecated|not permitted|cannot|only)|(unsupported|not support).*${name}`, 'i');

const hasState = ({ messages }: AdapterRequest): boolean => messages.some((message) => 'providerState' in message);
const hasChatTools = ({ tools }: AdapterRequest, { dialect }: Terms): boolean =>
  dialect.protocol === 'chat' && tools.length > 0;

/** The first that fits is made, so a narrow complaint stands before a wide one. */
const CONCESSIONS: readonly Concession[] = [
  {
    how: 'with the call asked for by instruction',
    complaint: /tool[_ ]?choice/i,
    change: ({ params }) => params.toolChoice !== undefined && { dialect: { toolChoice: 'auto' } },
  },
  {
    how: 'without topP',
    complaint: refusalOf('top_?p'),
    change: ({ params }) => params.topP !== undefined && { params: { topP: undefined } },
  },
  {
    how: 'without temperature',
    complaint: refusalOf('temperature'),
    change: ({ params }) => params.temperature !== undefined && { params: { temperature: undefined } },
  },
  {
    how: 'with the other name for the output limit',
    complaint:
      /max_completion_tokens.*(instead|support|permitted)|(unknown|unrecognized|extra).*max_completion_tokens/i,
    change: ({ params }, { dialect: { protocol, outputLimitField = 'max_tokens' } }) =>
      protocol === 'chat' &&
      params.maxOutputTokens !== undefined && {
        dialect: { outputLimitField: outputLimitField === 'max_tokens' ? 'max_completion_tokens' : 'max_tokens' },
      },
  },
  {
    how: 'with call ids of nine characters',
    complaint: /call[_ ]?ids?\b/i,
    change: ({ messages }, { dialect }) =>
      !dialect.shortCallIds && messages.some(({ role }) => role === 'tool') && { dialect: { shortCallIds: true } },
  },
  {
    how: "with the instructions in the user's first turn",
    complaint: /(system|developer) (role|message|prompt|instruction)s? .{0,10}not (supported|enabled)/i,
    change: ({ system }) => system !== '' && { quirks: { lacksSystemRole: true } },
  },
  {
    how: 'with roles that alternate',
    complaint: /alternat|\broles?\b|successive|consecutive|in a row|(user|assistant) (message|turn)|template|jinja/i,
    change: ({ messages }, { dialect }) =>
      !dialect.alternatingRoles &&
      messages.some(({ role }, at) => role === 'user' && at > 0 && messages[at - 1]?.role !== 'assistant') && {
        dialect: { alternatingRoles: true },
      },
  },
  {
    how: 'with tools that are not strict',
    complaint: /schema for function|tools\b.*(strict|parameters)/i,
    change: ({ tools }) => tools.some((tool) => tool.strict) && { dialect: { strictTools: false } },
  },
  {
    how: 'with the schema as an instruction',
    complaint: /response[_ ]format|json[_ ](schema|object|mode)|(text|output_config)\.format|output.format|schema/i,
    change: ({ format }) => format !== undefined && { dialect: { structuredOutput: 'none' } },
  },
  {
    how: 'without asking for a summary of the reasoning',
    complaint: /reasoning.summar|thinking.*\bdisplay/i,
    change: (_, { dialect }) => dialect.reasoningSummary !== false && { dialect: { reasoningSummary: false } },
  },
  {
    how: 'without reasoning state',
    complaint:
      /encrypted.content|signature|thinking.{1,3}block|block_binding|type .?reasoning|reasoning_(content|details)/i,
    change: (sent, { dialect }) =>
      dialect.reasoningState !== false &&
      (hasState(sent) || dialect.protocol === 'responses') && { dialect: { reasoningState: false } },
  },
  {
    how: 'with reasoning off',
    complaint: /tools with reasoning/i,
    change: (sent, terms) =>
      hasChatTools(sent, terms) && sent.params.reasoning !== 'none' && { quirks: { chatToolsNeed: 'no-reasoning' } },
  },
  {
    how: 'on Responses',
    complaint: /\/responses|responses api|reasoning_effort/i,
    change: (sent, terms) =>
      hasChatTools(sent, terms) && terms.dialect.chatToolsNeed !== undefined && { quirks: { protocol: 'responses' } },
  },
  {
    how: 'with thinking between tools only',
    complaint: /between_tools/,
    change: ({ params }, { dialect }) =>
      params.reasoning === 'none' && !dialect.reasoningOff && { dialect: { reasoningOff: 'between_tools' } },
  },
  {
    how: 'with low reasoning in place of none',
    complaint: /^(?=.*(reasoning|thinking|effort)).*(\bnone\b|disabl|mandatory|turned off|supported values)/is,
    change: ({ params }) => params.reasoning === 'none' && { dialect: { reasoningOff: 'low' } },
  },
  {
    how: 'without the reasoning setting',
    complaint: /reasoning|think|effort/i,
    change: ({ params }) => params.reasoning !== undefined && { params: { reasoning: undefined } },
  },
  {
    how: 'without reasoning state',
    complaint: /reasoning/i,
    change: (sent) => hasState(sent) && { dialect: { reasoningState: false } },
  },
  {
    how: "with the tools' files after their results",
    complaint: /function_call_output|\.output\b|tool[_ ](call|result|message)/i,
    change: ({ messages }) => hasResultFiles(messages) && { dialect: { filesInResults: false } },
  },
  {
    how: "without the tools' files",
    complaint: /image|vision|multi-?modal|media.?type|file|document|pdf|content.*(type|string)/i,
    change: (_, { asked }) => hasResultFiles(asked.messages) && { messages: withoutResultFiles(asked.messages) },
  },
  {
    how: 'on Chat Completions',
    complaint: /^(?!.*DeploymentNotFound).*(status 404|not supported|unsupported|unknown parameter|api.version)/is,
    change: (_, { dialect }) =>
      dialect.protocol === 'responses' &&
      dialect.mayLackResponses === true && {
        quirks: { protocol: 'chat', chatToolsNeed: dialect.chatToolsNeed && 'no-reasoning' },
      },
  },
];

/** The concessions of one request. Each is made at most once, so a refusal that stays is reported. */
export class Concessions {
  private readonly left = new Set(CONCESSIONS);

  /** Lesser terms and what to log, if the error is a refusal of something that the request can do without. */
  after(error: unknown, sent: AdapterRequest, terms: Terms): { terms: Terms; warning: string } | undefined {
    if (!(error instanceof ProviderError && error.isRefusal)) return undefined;
    for (const concession of this.left) {
      const change = concession.complaint.test(error.message) && concession.change(sent, terms);
      if (!change) continue;
      this.left.delete(concession);
      const { asked, dialect } = terms;
      const remedy = change.dialect ? ` The dialect ${JSON.stringify(change.dialect)} saves the first request.` : '';
      return {
        terms: {
          asked: {
            ...asked,
            messages: change.messages ?? asked.messages,
            params: { ...asked.params, ...change.params },
          },
          dialect: { ...dialect, ...change.dialect, ...change.quirks },
        },
        warning: `A request was refused, and is made again ${concession.how}.${remedy} The refusal: ${error.message}`,
      };
    }
    return undefined;
  }
}
