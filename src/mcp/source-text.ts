// A server's words as TypeScript source, in which they can only ever be data.

/** Line separators, and marks that make source read otherwise than it runs. */
const INVISIBLE = /[\p{Cf}\u007f-\u009f\u2028\u2029]/gu;

function escaped(mark: string): string {
  return mark
    .split('')
    .map((unit) => `\\u${unit.charCodeAt(0).toString(16).padStart(4, '0')}`)
    .join('');
}

/** JSON on one line. */
export function oneLineJson(value: unknown): string {
  return JSON.stringify(value).replace(INVISIBLE, escaped);
}

export function memberName(name: string): string {
  // In an object literal, the plain and the quoted form both set the prototype.
  if (name === '__proto__') return '["__proto__"]';
  return /^[A-Za-z_$][\w$]*$/.test(name) ? name : oneLineJson(name);
}

export function indented(lines: readonly string[]): string {
  return lines.map((line) => line.replace(/^/gm, '  ')).join('\n');
}

const LINE_CHARACTERS = 80;

/** An expression whose value is this JSON value. Undefined members are left out. */
export function literal(value: unknown): string {
  if (typeof value !== 'object' || value === null) return oneLineJson(value);
  const [open, close, space] = Array.isArray(value) ? ['[', ']', ''] : ['{', '}', ' '];
  const members = Array.isArray(value)
    ? value.map(literal)
    : Object.entries(value).flatMap(([name, member]) =>
        member === undefined ? [] : `${memberName(name)}: ${literal(member)}`,
      );
  if (members.length === 0) return open + close;
  const line = `${open}${space}${members.join(', ')}${space}${close}`;
  if (line.length <= LINE_CHARACTERS && !line.includes('\n')) return line;
  return `${open}\n${indented(members.map((member) => `${member},`))}\n${close}`;
}

/** A doc comment on one line, or none. Without `@`, no tool reads a directive in it. */
export function docComment(text: unknown): string[] {
  if (typeof text !== 'string') return [];
  const line = text
    .replace(/[\s\p{Cc}\p{Cf}\p{Cs}]+/gu, ' ')
    .replaceAll('*/', '* /')
    .replaceAll('@', '(at)')
    .trim();
  return line === '' ? [] : [`/** ${line} */`];
}
