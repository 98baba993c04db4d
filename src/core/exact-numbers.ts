// Numbers in JSON that a JavaScript number would round, such as a 64-bit id. They are kept as their digits, in a string.

const NUMBER = /^-?(0|[1-9]\d*)(?:\.(\d+))?(?:[eE]([+-]?\d+))?$/;
/** A double holds any number of 15 digits, unless its exponent is out of range. */
const MAY_ROUND = /[\d.]{16}|\d[eE][+-]?\d{3}/;
const MAX_PRECISION = 100;

/** The significant digits and the place of the first, which are equal only for equal magnitudes. */
function magnitude(written: string): { digits: string; place: number } {
  const [, whole = '', fraction = '', exponent = '0'] = NUMBER.exec(written) ?? [];
  const all = whole + fraction;
  const first = all.search(/[1-9]/);
  if (first < 0) return { digits: '', place: 0 };
  let end = all.length;
  while (all[end - 1] === '0') end--;
  return { digits: all.slice(first, end), place: whole.length - first + Number(exponent) };
}

/** Whether a text is a JSON number that would not be the same after a trip through a JavaScript number. */
export function wouldRound(text: string): boolean {
  if (!MAY_ROUND.test(text) || !NUMBER.test(text)) return false;
  const number = Number(text);
  if (!Number.isFinite(number)) return true;
  const { digits, place } = magnitude(text);
  const printings = [String(number)];
  // Some languages print a fraction with more digits than it needs: 0.1 as 0.10000000000000001.
  if (digits.length > Math.max(place, 0) && digits.length <= MAX_PRECISION)
    printings.push(number.toPrecision(digits.length));
  return !printings.map(magnitude).some((printed) => printed.digits === digits && printed.place === place);
}

/** JSON, or a line of it, with each number that would be rounded in quotes. */
export function quoteLongNumbers(json: string): string {
  if (!MAY_ROUND.test(json)) return json;
  let isInString = false;
  return json.replace(/\\.|"|(?<![^\s,:[])-?\d[\d.eE+-]*(?![^\s,\]}])/g, (token) => {
    if (token === '"') isInString = !isInString;
    return !isInString && wouldRound(token) ? `"${token}"` : token;
  });
}
