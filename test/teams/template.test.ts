import fc from 'fast-check';
import type { Context } from 'polder';
import { expect, it } from 'vitest';
import { placeholdersOf, render } from '../../src/teams/template.js';
import { holds, textOf } from '../support/properties.js';

const VALUE = { a: { a: '#{input} $& \ud83d' }, list: [1] };
const ctx = { agentInput: VALUE, storage: { getValue: () => VALUE } } as unknown as Context;
const texts = textOf(...'#{}\\:.a', '#{', '#{input', '#{a:', '__proto__', 'constructor', 'list');

it('renders any template, or names the placeholder that has no value', () =>
  holds(
    fc.property(texts, (template) => {
      let rendered: string;
      try {
        rendered = render(template, VALUE, ctx);
      } catch (error) {
        const { code, message } = error as { code: string; message: string };
        const isNamed = placeholdersOf(template).some(({ text }) => message.startsWith(text));
        return void expect([code, isNamed]).toEqual(['MissingStorageValue', true]);
      }
      expect(rendered).not.toMatch(/native code|\[object/);
    }),
  ));

it('gives back any text that is escaped or put in', () =>
  holds(
    fc.property(texts, (text) => {
      expect([render(text.replaceAll('#{', '\\#{'), 0, ctx), render('#{input}', text, ctx)]).toEqual([text, text]);
    }),
  ));
