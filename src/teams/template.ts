// `#{key}`, `#{key:field.path}`, `#{input}` and `#{agentInput}`. There are no expressions.
import { AgentError, createStorageKey, suggestion, toText } from '../graph/kit.js';
import type { AnyKey, Context, Placeholder } from '../graph/kit.js';

/** Names that are not storage keys. */
const RESERVED_NAMES: readonly string[] = ['input', 'agentInput'];
const PLACEHOLDER = /\\#\{|#\{([^{}]*)\}/g;

function parse(text: string, body: string): Placeholder {
  const colon = body.indexOf(':');
  if (colon < 0) return { text, name: body, fields: [] };
  return { text, name: body.slice(0, colon), fields: body.slice(colon + 1).split('.') };
}

export function placeholdersOf(template: string): Placeholder[] {
  return [...template.matchAll(PLACEHOLDER)].flatMap(([text, body]) => (body === undefined ? [] : [parse(text, body)]));
}

export function keysOf(placeholders: readonly Placeholder[]): AnyKey[] {
  return placeholders.filter(({ name }) => !RESERVED_NAMES.includes(name)).map(({ name }) => createStorageKey(name));
}

export function placeholderProblems(placeholders: readonly Placeholder[]): string[] {
  return placeholders
    .filter(({ name, fields }) => name === '' || fields.includes(''))
    .map(({ text }) => `Its template has ${text}. Write #{key} or #{key:field.path}, or \\#{ for the text itself.`);
}

/** Own data only, so that a path cannot reach a prototype or a method. */
function fieldsOf(value: unknown): Map<unknown, unknown> {
  if (Object.prototype.toString.call(value) === '[object Map]') return value as Map<unknown, unknown>;
  return new Map(typeof value === 'object' && value !== null ? Object.entries(value) : []);
}

function rootOf(name: string, input: unknown, ctx: Context): unknown {
  if (name === 'input') return input;
  return name === 'agentInput' ? ctx.agentInput : ctx.storage.getValue(createStorageKey(name));
}

function valueOf({ text, name, fields }: Placeholder, input: unknown, ctx: Context): unknown {
  const missing = (why: string): AgentError =>
    new AgentError(
      'MissingStorageValue',
      `${text} has no value: ${why} Correct the template, or use a prompt function for a value that may be absent.`,
    );
  let value = rootOf(name, input, ctx);
  if (value === undefined) throw missing(`"${name}" is undefined.`);
  for (const field of fields) {
    const own = fieldsOf(value);
    value = own.get(field);
    if (value !== undefined) continue;
    const others = [...own.keys()].map(String).filter((other) => other !== field);
    throw missing(`there is no field "${field}".${suggestion(field, others)}`);
  }
  return value;
}

/** One pass over the author's text: what is put in is never read as a template. */
export function render(template: string, input: unknown, ctx: Context): string {
  return template.replace(PLACEHOLDER, (text, body: string | undefined) =>
    body === undefined ? '#{' : toText(valueOf(parse(text, body), input, ctx)),
  );
}
