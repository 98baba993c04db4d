import type { ScriptedReply, ScriptedRequest } from 'polder/config';

/** A message that is a JSON array is the calls to make. Their results are then the reply. */
export function replyTo({ prompt, node }: ScriptedRequest): ScriptedReply {
  const last = prompt.at(-1)!;
  if (node.endsWith('/compress')) return 'A summary.';
  if (last.role === 'tool')
    return last.results.map(({ result }) => (result.ok ? result.value : result.error.message)).join(' | ');
  return last.text.startsWith('[') ? { toolCalls: JSON.parse(last.text) } : `You said ${last.text}`;
}
