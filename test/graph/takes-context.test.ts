import { createStorageKey, node, nodeAppendPrompt, parallel, user, type Context } from 'polder';
import { describe, expect, it } from 'vitest';
import { takesContext } from '../../src/graph/takes-context.js';
import { run, sequence } from '../teams/support.js';

type Callback = (...args: unknown[]) => unknown;

// From text, so that neither the compiler nor the formatter rewrites the source under test.
const compile = (source: string) => (new Function(`return (${source})`) as () => Callback)();

describe('a callback that is passed a value and the context', () => {
  it.each([
    '(input, ctx) => 1',
    '(...all) => 1',
    '(input, ...rest) => 1',
    'async (input, ctx = undefined) => 1',
    '(input, { storage } = {}) => 1',
    '(input = 1, ctx) => 1',
    '({ a = ")" }, ...rest) => 1',
    '({ a = /[)]/ }, ...rest) => 1',
    '(input /* ) */, ...rest) => 1',
    'function (input) { return arguments[1] }',
    'function named(input) { return [...arguments] }',
    '({ method(input, ...rest) {} }).method',
    '({ [String("a")](input, ...rest) {} }).a',
    '((input, ...rest) => 1).bind(null)',
    'new Proxy((input) => 1, {})',
    'Object.defineProperty((input, ctx) => 1, "length", { value: 1 })',
  ])('may see the context: %s', (source) => {
    expect(takesContext(compile(source), 1)).toBe(true);
  });

  it.each([
    '() => 1',
    'input => f(1, ...input)',
    'async (输入) => 1',
    '(input,) => 1',
    '({ a, b = ",", ...others }) => a / b',
    '([first, ...others]) => "arguments"',
    '(input /* , ctx */) => 1',
    'function (call) { return call.arguments }',
    '({ async execute({ a, b }) {} }).execute',
    'String',
  ])('cannot see it: %s', (source) => {
    expect(takesContext(compile(source), 1)).toBe(false);
  });
});

it('counts the values of a fold', () => {
  expect(takesContext(compile('(sum, item) => 1'), 2)).toBe(false);
  expect(takesContext(compile('(sum, item, ...rest) => 1'), 2)).toBe(true);
});

it('lets a callback with a rest parameter read storage', async () => {
  const city = createStorageKey<string>('city');
  const write = node('write', (_: unknown, { storage }) => storage.set(city, 'Oslo'));
  const append = nodeAppendPrompt('append', (_: unknown, ...rest: [Context]) => [user(rest[0].storage.getValue(city))]);
  const read = node('read', (_: unknown, { llm }) => llm.prompt.at(-1));
  expect((await run(sequence('g', write, append, read), null, [])).output).toEqual(user('Oslo'));
});

it("keeps the order of release 1's branches, where such a callback had a contract", async () => {
  const order: string[] = [];
  const branch = (name: string, messages: (input: unknown) => []) =>
    sequence(
      name,
      nodeAppendPrompt('append', messages),
      node('note', () => order.push(name)),
    );
  const both = parallel('both', [branch('plain', (_) => []), branch('rest', (_, ..._rest) => [])]).collect();
  await run(both, null, []);
  expect(order).toEqual(['plain', 'rest']);
});
