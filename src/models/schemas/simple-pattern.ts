// Patterns for servers that turn a schema into a grammar. One that they cannot read fails the request, or voids the grammar.

/** llama.cpp refuses a repetition of 2,000 or more. */
export const MAX_REPETITIONS = 1_000;

const SHORTHANDS: Record<string, string> = { '\\d': '0-9', '\\w': '0-9A-Za-z_' };
const TOKENS = /\[(?:\\.|[^\]\\])*\]|\\.|\(\?:|\{\d+,?\d*\}|[^]/g;
/** A grammar takes a pattern for the JSON text itself, in which these would have to be escaped. */
const NEEDS_ESCAPE = /["\\\p{Cc}]/u;

/** A range of digits or letters, a shorthand, an escaped mark, or a character. A dash is itself only at either end. */
const CLASS_MEMBERS = /\d-\d|[a-z]-[a-z]|[A-Z]-[A-Z]|\\[dw]|\\[^\w\\\]^"]|^-|-$|[^-\\"^\p{Cc}]/gu;

function simpleClass(written: string): string | undefined {
  const members: string[] = written.match(CLASS_MEMBERS) ?? [];
  if (written === '' || members.join('') !== written || /^--|--$/.test(written)) return undefined;
  const plain = members.map((member) => SHORTHANDS[member] ?? member.replace('\\', ''));
  return `[${plain.filter((member) => member !== '-').join('')}${plain.includes('-') ? '-' : ''}]`;
}

function simpleToken(token: string): string | undefined {
  if (token.length > 1 && token.startsWith('[')) return simpleClass(token.slice(1, -1));
  if (token in SHORTHANDS) return `[${SHORTHANDS[token]}]`;
  if (/^\\[$.()|[\]{}*+?]$/.test(token)) return token;
  if (/^\\[^\w^]$/.test(token)) return NEEDS_ESCAPE.test(token.slice(1)) ? undefined : token.slice(1);
  if (/^\{\d/.test(token)) return token.match(/\d+/g)?.every((count) => +count <= MAX_REPETITIONS) ? token : undefined;
  return /^[.^$[\]{}]$/.test(token) || NEEDS_ESCAPE.test(token) ? undefined : token;
}

/** The same pattern in classes, groups and counts alone, anchored at both ends. Nothing if it cannot be said so. */
export function simplePattern(pattern: string): string | undefined {
  const [first, ...tokens] = pattern.match(TOKENS) ?? [];
  if (first !== '^' || tokens.pop() !== '$' || tokens.length === 0) return undefined;
  let depth = 0;
  let simple = '';
  for (const [at, token] of tokens.entries()) {
    if (token.startsWith('(')) depth++;
    if (token === ')') depth--;
    // In `^a|b$` each option has one anchor. A `?` after a bracket or a count is a lookaround, a name or a lazy count.
    const isSpecial = token === '?' && /^[(*+?{]/.test(tokens[at - 1] ?? '(');
    const written = depth < 0 || (token === '|' && depth === 0) || isSpecial ? undefined : simpleToken(token);
    if (written === undefined) return undefined;
    simple += written;
  }
  return depth === 0 ? `^${simple}$` : undefined;
}
