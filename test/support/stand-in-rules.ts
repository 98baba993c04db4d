// What each provider answers with a 400.
import { nativeChoice, nativeFormat, partsOf, sentFiles, type StandInRequest, type Wire } from './stand-in-request.js';
import { seal, thinkingSignature } from './stand-in-wire.js';

type Problems = Iterable<string>;

const NOT_STRICT = ['oneOf', 'allOf', 'not', 'if', 'patternProperties', 'propertyNames', 'prefixItems', 'uniqueItems'];
const NOT_FOR_ANTHROPIC = ['minimum', 'maximum', 'exclusiveMinimum', 'exclusiveMaximum', 'minLength', 'maxLength'];
const NEWEST_CLAUDE = /(opus|sonnet)-5-5|fable-5-1/;

function* schemaNodes(node: Wire): Iterable<Wire> {
  yield node;
  const children = [node.items, node.anyOf, Object.values(node.properties ?? {}), Object.values(node.$defs ?? {})];
  for (const child of children.flat()) if (child) yield* schemaNodes(child);
}

function* schemaProblems(root: Wire, subset: 'strict' | 'closed'): Problems {
  if (root.type !== 'object' || root.anyOf) yield 'Invalid schema: the root must be an object';
  for (const node of schemaNodes(root)) {
    for (const keyword of subset === 'strict' ? NOT_STRICT : [...NOT_STRICT, ...NOT_FOR_ANTHROPIC])
      if (keyword in node) yield `Invalid schema: ${keyword} is not permitted`;
    if (!node.type && !node.anyOf && !node.$ref) yield 'Invalid schema: a type is missing';
    if (subset === 'closed' && /^#$|root$/.test(node.$ref ?? '')) yield 'Invalid schema: it is recursive';
    if (node.type !== 'object') continue;
    if (node.additionalProperties !== false) yield 'Invalid schema: additionalProperties must be false';
    if (subset === 'strict' && Object.keys(node.properties).some((name) => !node.required?.includes(name)))
      yield 'Invalid schema: every property must be required';
  }
}

function* orderProblems({ prompt, api, tools }: StandInRequest): Problems {
  if (!prompt.some(({ role }) => role === 'user')) yield 'There must be a user message';
  const ids = new Set<string>();
  for (const [at, message] of prompt.entries()) {
    if (message.role === 'system' && at > 0) yield 'The system message must be at the beginning';
    const [before, after] = [prompt[at - 1], prompt[at + 1]];
    const asked = before?.role === 'assistant' ? before.toolCalls.map(({ id }) => id) : [];
    if (message.role === 'tool' && message.results.some(({ callId }) => !asked.includes(callId)))
      yield 'A tool result must answer a call of the message before it';
    if (message.role !== 'assistant') continue;
    if (!message.text && message.toolCalls.length === 0) yield 'An assistant message needs content or calls';
    const answered = after?.role === 'tool' ? after.results.map(({ callId }) => callId) : [];
    for (const { id } of message.toolCalls) {
      if (answered.filter((callId) => callId === id).length !== 1) yield `The call ${id} needs one result after it`;
      if (!id || (api === 'chat' && id.length > 40) || (api === 'messages' && (/[^\w-]/.test(id) || ids.has(id))))
        yield `Invalid call id "${id}"`;
      ids.add(id);
    }
  }
  const called = prompt.flatMap((message) => (message.role === 'assistant' ? message.toolCalls : []));
  // A hosted tool has no parameters.
  const own = tools.filter(({ parameters }) => parameters);
  for (const { name } of [...own, ...called]) if (!/^[\w-]{1,64}$/.test(name)) yield `Invalid name "${name}"`;
}

function* commonProblems(request: StandInRequest): Problems {
  const { body, tools, dialect } = request;
  if (body.tools?.length === 0) yield 'The list of tools must not be empty';
  if (body.tool_choice && tools.length === 0) yield 'tool_choice is only allowed with tools';
  for (const { parameters } of tools)
    if (parameters && (parameters.type !== 'object' || parameters.anyOf || parameters.oneOf))
      yield 'Parameters must be an object';
  for (const [state] of JSON.stringify(body).matchAll(/sealed:[^"]*/g))
    if (!state.startsWith(seal(request))) yield 'Invalid signature: another model made it';
  if (!['openai', 'azure', 'openrouter'].includes(dialect)) return;
  const declared = [nativeFormat(body), ...(body.tools ?? []).map((tool: Wire) => tool.function ?? tool)];
  // Responses takes a tool for strict unless it says otherwise.
  const isStrict = (entry: Wire) => entry?.strict ?? (entry?.parameters && request.api === 'responses');
  for (const entry of declared.filter(isStrict)) yield* schemaProblems(entry.schema ?? entry.parameters, 'strict');
}

function* fileProblems(request: StandInRequest): Problems {
  for (const { kind, mediaType } of sentFiles(request)) {
    const taken = kind === 'image' ? /^image\/(png|jpeg|gif|webp)$/ : /^application\/pdf$/;
    const isForGemini = request.dialect === 'gemini' && mediaType === 'application/pdf';
    if (!taken.test(mediaType) && !isForGemini) yield `Unsupported media type ${mediaType}`;
  }
}

function* chatProblems({ body, dialect, model, tools }: StandInRequest): Problems {
  const turn: Wire[] = body.messages.slice(body.messages.map(({ role }: Wire) => role).lastIndexOf('user'));
  const replies = turn.filter(({ role }) => role === 'assistant');
  if (body.messages.some(({ role }: Wire) => role === 'developer')) yield 'Unknown role: developer';
  if (body.response_format?.type === 'json_object' && !/json/i.test(JSON.stringify(body.messages)))
    yield 'The prompt must contain the word json';
  if (dialect !== 'deepseek' && body.messages.some((message: Wire) => 'reasoning_content' in message))
    yield 'Unknown field: reasoning_content';
  if (dialect === 'openai' || dialect === 'azure') {
    if ('max_tokens' in body && /^(gpt-[5-9]|o\d)/.test(model))
      yield "Unsupported parameter: 'max_tokens'. Use 'max_completion_tokens' instead";
    if (/^gpt-(5\.[4-9]|6)/.test(model) && tools.length > 0 && body.reasoning_effort !== 'none')
      yield 'Function tools with reasoning_effort are not supported here';
  }
  if (dialect === 'deepseek') {
    const thinks = body.thinking?.type !== 'disabled';
    if (body.response_format?.type === 'json_schema') yield 'This response_format type is unavailable now';
    if (thinks && body.tool_choice) yield 'Thinking mode does not support this tool_choice';
    if (thinks && tools.length > 0 && replies.some((reply) => !reply.reasoning_content))
      yield 'The reasoning_content in the thinking mode must be passed back to the API';
  }
  if (dialect === 'gemini') {
    if (body.messages.some(({ content }: Wire) => partsOf(content).some(({ type }) => type === 'file')))
      yield 'Invalid content part type: file';
    const isSigned = ({ tool_calls: calls }: Wire) => !calls || calls[0].extra_content?.google?.thought_signature;
    if (!replies.every(isSigned)) yield 'A function call is missing a thought_signature';
  }
}

function* responsesProblems({ body }: StandInRequest): Problems {
  const items: Wire[] = body.input;
  for (const [at, item] of items.entries()) {
    if (item.role === 'assistant' && item.type !== 'message') yield "Cannot determine type of 'item'";
    if (item.type !== 'reasoning') continue;
    if (!item.encrypted_content) yield `Item ${item.id} was not found, because nothing is stored`;
    if (!items[at + 1]?.id) yield `Item ${item.id} of type reasoning lacks its required following item`;
  }
}

function* messagesProblems(request: StandInRequest): Problems {
  const { body, model, headers } = request;
  const turns: Wire[] = body.messages;
  const isNewest = NEWEST_CLAUDE.test(model);
  if (isNewest && body.thinking?.type === 'disabled') yield '"thinking.type.disabled" is not supported for this model';
  if (!body.max_tokens) yield 'max_tokens: Field required';
  if (body.thinking?.budget_tokens >= body.max_tokens) yield 'max_tokens must be greater than the thinking budget';
  const isPaused = partsOf(turns.at(-1).content).at(-1)?.type === 'server_tool_use';
  if (turns.at(-1).role !== 'user' && !isPaused) yield 'The conversation must end with a user message';
  const isForced = ![undefined, 'auto', 'none'].includes(nativeChoice(body) as string);
  if (isForced && (isNewest || body.thinking?.type === 'enabled')) yield 'This model does not support this tool_choice';
  if (nativeFormat(body)) yield* schemaProblems(nativeFormat(body).schema, 'closed');
  const binding = body.thinking?.block_binding;
  if (binding && !headers['anthropic-beta']?.includes('thinking-binding-controls'))
    yield 'block_binding needs its beta';
  for (const [at, { role, content }] of turns.entries()) {
    if (role === 'system') yield 'Use the top-level system parameter';
    if (content.length === 0) yield 'A message must not be empty';
    if (partsOf(content).at(-1)?.type === 'thinking') yield 'A message must not end in thinking';
    for (const block of partsOf(content)) {
      if (block.type === 'text' && !block.text.trim()) yield 'Text content blocks must contain non-whitespace text';
      if (block.type === 'tool_use' && !body.tools) yield 'Requests with tool_use blocks must define tools';
      const isBound = block.type === 'thinking' && isNewest && binding?.prefix_mismatch_behavior !== 'drop_block';
      if (isBound && block.signature !== thinkingSignature(request, turns.slice(0, at)))
        yield 'Invalid signature in thinking block: it is bound to another conversation';
    }
  }
}

export function refusalOf(request: StandInRequest): string | undefined {
  if (request.api === 'moderations') return undefined;
  const own = { chat: chatProblems, responses: responsesProblems, messages: messagesProblems }[request.api];
  return [...orderProblems(request), ...commonProblems(request), ...fileProblems(request), ...own(request)][0];
}
