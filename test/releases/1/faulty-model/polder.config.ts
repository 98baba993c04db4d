// Frozen, like agents.ts.
import { defineConfig, ModelError, type ScriptedReply } from 'polder/config';

const reading = (words: number) => ({ toolCalls: [{ name: 'read', args: { words } }] });

/** By the branch's name: the reply to its first message, and to anything later. */
const REPLIES: Record<string, [ScriptedReply, ScriptedReply]> = {
  silence: [reading(1), ''],
  writtenCall: ['<tool_call>{"name": "read"}', 'Read.'],
  cutOff: [{ text: 'Yes, unless', truncated: true }, ' you drive.'],
  largeResult: [reading(600), 'Read.'],
  draft: ['```json\n{"refund": true}\n``` No: {"refund": false}', '{"refund": false}'],
  footnote: ['{"refund": false} See [3].', '{"refund": false}'],
  longHistory: ['Words.', 'Words.'],
};

export default defineConfig({
  demo({ prompt, node }) {
    if (JSON.stringify(prompt).length > 2_800) throw new ModelError('ContextLengthExceeded', 'Too long.');
    return REPLIES[node.split('/')[1] ?? '']?.[prompt.length === 1 ? 0 : 1];
  },
});
