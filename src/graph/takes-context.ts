const NAMES_AT_MOST_ONE = /^(async\s*)?(\(\s*[\w$]*\s*\)|[\w$]+)\s*=>/;

/** Whether a callback can see the context, which it is passed after `values` other arguments. */
export function takesContext(callback: (...args: never[]) => unknown, values: number): boolean {
  // `length` leaves out rest parameters, so a short list is believed only where the source shows it.
  return callback.length < values ? !NAMES_AT_MOST_ONE.test(String(callback)) : callback.length > values;
}
