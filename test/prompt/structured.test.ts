import fc from 'fast-check';
import { expect, it } from 'vitest';
import { parseJsonReply } from '../../src/prompt/structured.js';
import { holds, textOf } from '../support/properties.js';

it('reads any reply, and finds fenced JSON whatever its strings hold', () =>
  holds(
    fc.property(textOf(...'[]{}",:\\\n1', '```', '```json', 'null'), (text) => {
      const found = parseJsonReply(text);
      if (found) expect(JSON.stringify(found.value)).toBeTypeOf('string');
      expect(parseJsonReply(`Here:\n\`\`\`json\n${JSON.stringify([text])}\n\`\`\``)).toEqual({ value: [text] });
    }),
  ));
