// The route that `useChat` posts to. It fits any framework whose handlers take a Request and return a Response.
import { toUIMessageStreamResponse, type AgentClient } from 'polder/client';
import { z } from 'zod';

const Part = z.object({ type: z.string(), text: z.string().optional() });
const ChatRequest = z.object({
  id: z.string().min(1).max(100),
  messages: z.array(z.object({ id: z.string(), parts: z.array(Part) })),
});

// #region route
export async function chatRoute(client: AgentClient, request: Request): Promise<Response> {
  const body = ChatRequest.safeParse(await request.json().catch(() => undefined)).data;
  const message = body?.messages.at(-1);
  if (!body || !message) return new Response('Send what useChat sends: { id, messages }.', { status: 400 });

  // The run has the earlier messages. A real desk puts the signed-in customer's id into the run's.
  const text = message.parts.map((part) => part.text ?? '').join('');
  const { run, ...sent } = await client.send('desk', text, { id: `desk-${body.id}`, messageId: message.id });
  return toUIMessageStreamResponse(run, sent);
}
// #endregion
