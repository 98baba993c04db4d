// Whether an author's function can see the context, and so may touch storage. In doubt, it can.

const ARROW_OF_AT_MOST_ONE = /^(async\s*)?(\(\s*[\p{ID_Continue}$]*\s*\)|[\p{ID_Continue}$]+)\s*=>/u;
/** A bound function or a proxy. A built-in such as `String` has its name here. */
const HIDDEN_SOURCE = /^function \(\) \{\s*\[native code\]/;
const BEFORE_PARAMETERS = /^[\p{ID_Continue}$\s*#]*(?=\()/u;
/** A comment, a string, `...`, or any other character but a space. */
const TOKEN = /\/\*[^]*?\*\/|\/\/.*|'(?:\\.|[^'\\])*'|"(?:\\.|[^"\\])*"|\.{3}|\S/g;
/** The variable, spread too, and not a field as in `call.arguments`. */
const ARGUMENTS = /(?<![^.]\.)\b(arguments|eval)\b/;

/** How many arguments the source of a function can reach. `Infinity` if there is no bound, or no telling. */
function argumentsReached(source: string): number {
  const head = BEFORE_PARAMETERS.exec(source);
  if (!head || HIDDEN_SOURCE.test(source)) return Infinity;
  const list = source.slice(head[0].length + 1);
  let count = 0;
  let depth = 0;
  let previous = ',';
  for (const { 0: token, index } of list.matchAll(TOKEN)) {
    if (token.startsWith('/*') || token.startsWith('//')) continue;
    // A regular expression or a template may hold brackets that pair with nothing.
    if (token === '/' || token === '`' || (depth === 0 && token === '...')) return Infinity;
    if (depth === 0 && token === ')') {
      const isArrow = /^\s*=>/.test(list.slice(index + 1));
      return !isArrow && ARGUMENTS.test(list) ? Infinity : count;
    }
    if (depth === 0 && previous === ',') count++;
    if ('([{'.includes(token)) depth++;
    if (')]}'.includes(token)) depth--;
    previous = token;
  }
  return Infinity;
}

/** Whether a callback can see the context, which it is passed after `values` other arguments. */
export function takesContext(callback: (...args: never[]) => unknown, values: number): boolean {
  if (callback.length > values) return true;
  const source = Function.prototype.toString.call(callback);
  if (ARROW_OF_AT_MOST_ONE.test(source)) return false;
  // `length` stops at a default or a rest parameter: it is 1 for `(input, ...rest)`, which gets the context.
  return callback.length < values || argumentsReached(source) > values;
}
