// app/api/ask/route.ts
import { AgentClient } from 'polder/client';

export async function POST(request: Request) {
  const client = await AgentClient.connect();
  try {
    const run = await client.start('support', await request.text());
    return Response.json(await run.result());
  } finally {
    await client.close();
  }
}
