/** A recursive function as a generator: it yields each call, and is given that call's result. */
export type Recursion<T> = Generator<Recursion<T>, T, T>;

/** Runs one with its frames on the heap, because graphs may nest deeper than the stack. */
export function resultOf<T>(outermost: Recursion<T>): T {
  const calls = [outermost];
  let result = undefined as T;
  for (let call = calls.at(-1); call; call = calls.at(-1)) {
    const next = call.next(result);
    if (next.done) {
      calls.pop();
      result = next.value;
    } else {
      calls.push(next.value);
    }
  }
  return result;
}
