/** How one endpoint, or one of its models, differs from others that speak the same protocol. */
export interface Dialect {
  /**
   * The tool choices that it honours: `named` is all of them, `required` all but a named tool, `unforced` only
   * `auto` and `none`, and `auto` nothing else. The rest are asked for by instruction.
   */
  toolChoice: 'named' | 'required' | 'unforced' | 'auto';
  /** The same while the model thinks, where that is less. */
  toolChoiceWhileThinking?: Dialect['toolChoice'];
  /** It thinks unless `reasoning` is `none`. */
  thinksByDefault?: boolean;
  /**
   * `strict` is OpenAI's subset of JSON Schema, `closed` Anthropic's, and `schema` any. `json` promises only
   * that the reply is JSON. With that and with `none`, the schema is given as an instruction.
   */
  structuredOutput: 'strict' | 'closed' | 'schema' | 'json' | 'none';
  /** The server may accept a schema and ignore it, so the instruction is sent too. */
  mayIgnoreSchema?: boolean;
  /** The server holds every token to a schema, so beside tools the schema is only an instruction. */
  formatStopsCalls?: boolean;
  /** A schema that is larger is sent as not strict. */
  schemaLimits?: { properties: number; depth: number };
  /** Tools are declared as strict where their schemas allow it. */
  strictTools?: boolean;
  /** In a request without tools, past calls are sent as text. */
  callsNeedTools?: boolean;
  /** It refuses two turns of one role in a row, and the user's right after a tool's. */
  alternatingRoles?: boolean;
  /** It takes only call ids of nine letters or digits. */
  shortCallIds?: boolean;
  /** With `false`, Responses and Messages too get a tool's files in a user message after its result. */
  filesInResults?: boolean;
  /** With `false`, `temperature` and `topP` are left out. */
  sampling?: boolean;
  /** How `reasoning` is sent. `switch` is DeepSeek's form, and `adaptive` and `budget` are Anthropic's. */
  reasoningControl: 'effort' | 'object' | 'switch' | 'adaptive' | 'budget';
  /** What `reasoning: 'none'` is sent as, for a model that refuses it. `between_tools` is Anthropic's. */
  reasoningOff?: 'low' | 'between_tools';
  /** Whether to ask for the text of its reasoning. The default is to ask when `reasoning` is set. */
  reasoningSummary?: boolean;
  /**
   * `tagged`, the default, takes `<think>` and its kin in a reply's text for reasoning. With `unopened` the reply begins
   * inside a thought, so no text is shown live before the closing tag. `none` leaves the text as it is.
   */
  thoughtsInText?: 'tagged' | 'unopened' | 'none';
  /** With `false`, a request with tools turns reasoning off. */
  reasoningWithTools?: boolean;
  /** With `false`, reasoning state is neither asked for nor sent back. */
  reasoningState?: boolean;
  /** Its thinking blocks are valid only after the very prompt that they were made for. */
  bindsThinking?: boolean;
  /** The `reasoning_content` of assistant turns that have none of their own. */
  reasoningPlaceholder?: string;
  /** The thought signature of calls that have none of their own. */
  signaturePlaceholder?: string;
  /** Chat Completions' name for the output limit. The default is `max_tokens`. */
  outputLimitField?: 'max_tokens' | 'max_completion_tokens';
  /** The output limit of a request that sets none. */
  defaultOutputLimit?: number;
  /** Its `completion_tokens` leaves thinking out. */
  countsThinkingApart?: boolean;
  /** Marks prefixes that are likely to be sent again, for Anthropic's cache. */
  promptCaching?: boolean;
}

/** Differences that only the table of providers and a concession set. */
export interface Quirks {
  /** Nothing stands for an adapter of the user's own. */
  protocol?: 'chat' | 'responses' | 'messages';
  /** Some of its models and addresses have only Chat Completions. */
  mayLackResponses?: boolean;
  /** What it takes for this model to call tools, when it is asked on Chat Completions. */
  chatToolsNeed?: 'no-reasoning' | 'responses';
  /** How Chat Completions takes a file that is no image. The default is `data`. */
  documents?: 'data' | 'data-or-url' | 'as-images' | 'none';
  takesImageUrls?: boolean;
  lacksSystemRole?: boolean;
  /** What it refuses in a tool's parameters: keywords that OpenAPI lacks, or odd names for the root's fields. */
  parameterForm?: 'openapi' | 'plain-names';
  /** A response that the output limit cut off may have the status `completed`. */
  hidesCutOff?: boolean;
  /** Its usage says what the call cost. */
  reportsCost?: boolean;
}

export type FullDialect = Dialect & Quirks;
