// What a back office does with a run: watches it, and answers what it asks.
import { AgentError } from 'polder';
import type { Run } from 'polder/client';

// #region review
export async function approveUpTo(run: Run<unknown>, limit: number, by: string): Promise<void> {
  for (const request of await run.pending()) {
    if (request.kind !== 'approval') continue;
    const { amount } = request.call.args as { amount: number };
    try {
      if (amount <= limit) await run.approve(request.id, { by, reason: 'Within my limit.' });
      else await run.deny(request.id, `Refunds over ${limit} go by letter.`, { by });
    } catch (error) {
      // A colleague was quicker.
      if (!(error instanceof AgentError) || error.code !== 'AlreadyAnswered') throw error;
    }
  }
}
// #endregion

// #region watch
export async function ask(run: Run<unknown>, text: string, showDraft: (draft: string) => void): Promise<string> {
  const { cursor, messageId } = await run.send(text);
  let draft = '';
  for await (const event of run.events({ after: cursor })) {
    if (event.type === 'textDelta') showDraft((draft += event.text));
    if (event.type === 'restart' || event.type === 'model') draft = '';
    if (event.type === 'reply' && event.messageId === messageId) return event.text;
  }
  throw new Error('The run ended without a reply.');
}
// #endregion
