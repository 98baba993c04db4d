// The route of `useChat`. It fits any framework whose handlers take a Request and return a Response.
import { handleChatRequest, type AgentClient } from 'polder/client';

// #region route
export function chatRoute(client: AgentClient, request: Request): Promise<Response> {
  // A real desk puts the signed-in customer's id into the run's.
  return handleChatRequest(client, 'desk', request, { id: (chatId) => `desk-${chatId}` });
}
// #endregion
