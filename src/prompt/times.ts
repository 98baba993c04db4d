// A message that is made from another takes its place in time, or a cut by timestamp would take it for new.
const sources = new WeakMap<object, object>();

export function datedAs<M extends object>(message: M, source: object): M {
  sources.set(message, source);
  return message;
}

export function sourceOfTime(message: object): object | undefined {
  return sources.get(message);
}
