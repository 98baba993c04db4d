// A call that came as text, because the model or its server's parser missed the form. Nothing ran, so it is no answer.

/** `likely` may also be an answer that shows a call, so a model that repeats it is believed. */
export type WrittenCall = 'certain' | 'likely';

/** How chat templates begin a call. The last is how Polder tells of past calls where no tool is on offer. */
const CALL_MARK =
  /(?<!`)<[|｜]?\/?(?:\w+:|DSML｜)?(?:tool[_▁]?(?:calls?|use|code)|(?:start_)?function(?:_calls?|=)|invoke name=|python_tag)|\[TOOL_(?:CALLS|REQUEST)\]|\bto=functions\.|```tool_(?:code|call)|^\[Called \S+ with /im;
const NAMED_IN_JSON =
  /["'](?:name|tool|tool_name|recipient_name|function|action)["']\s*:\s*["'](?:functions\.)?([\w.-]+)["']/g;
const ARGUMENTS_IN_JSON = /["'](?:arguments|parameters|params|args|input|tool_input|action_input)["']\s*:/;
/** `send(to="a")` and `send{"to": "a"}`, also with a prefix of OpenAI's, Gemini's or Gemma's. */
const NAMED_AS_CODE = /^(?:\[|print\()?(?:functions\.|default_api\.|call:)?([\w-]+)[({]/gm;
/** `<send>` at the start of a line, and ReAct's `Action: send`. */
const NAMED_ON_A_LINE = /^(?:<([\w-]+)[ />]|Action: *([\w-]+))/gm;
/** A whole reply such as `{"name": "send"}` or `{"send": {"to": "a"}}`. */
const NAMED_ALONE = /^\{\s*(?:"(?:name|tool)"\s*:\s*"([\w-]+)"|"([\w-]+)"\s*:\s*\{.*\})\s*\}$/gs;

function namesIn(text: string, pattern: RegExp): string[] {
  return [...text.matchAll(pattern)].flatMap((match) => match.slice(1).filter(Boolean));
}

export function writtenCallIn(text: string, tools: readonly string[]): WrittenCall | undefined {
  if (tools.length === 0) return undefined;
  const isTool = (name: string): boolean => tools.includes(name);
  const bare = text
    .trim()
    .replace(/^```\w*\s*|```$/g, '')
    .trimEnd();
  const markAt = text.trimStart().search(CALL_MARK);
  if (markAt === 0 || (markAt > 0 && namesIn(text, /([\w-]+)/g).some(isTool))) return 'certain';
  if (ARGUMENTS_IN_JSON.test(text) && namesIn(text, NAMED_IN_JSON).some(isTool))
    return /^[[{].*[\]}]$/s.test(bare) ? 'certain' : 'likely';
  if (namesIn(bare, NAMED_AS_CODE).some(isTool)) return /^\S+[({].*[)}]\]?$/.test(bare) ? 'certain' : 'likely';
  return [NAMED_ON_A_LINE, NAMED_ALONE].some((form) => namesIn(bare, form).some(isTool)) ? 'likely' : undefined;
}
