// The tool loop as one would write it with Temporal alone: the whole transcript goes to each call.
import { proxyActivities } from '@temporalio/workflow';

const startToCloseTimeout = '10 minutes';

export const loop = (task) => loopWith(proxyActivities({ startToCloseTimeout }), task);

/** It notices a dead worker as soon as Polder does. */
export const heartbeatingLoop = (task) =>
  loopWith(proxyActivities({ startToCloseTimeout, heartbeatTimeout: '12 seconds' }), task);

async function loopWith(activities, task) {
  const messages = [{ role: 'user', content: task }];
  for (;;) {
    const reply = await activities.chat(messages);
    if (!reply.tool_calls?.length) return reply.content;
    messages.push(reply);
    for (const { id, function: call } of reply.tool_calls)
      messages.push({
        role: 'tool',
        tool_call_id: id,
        content: await activities[call.name](JSON.parse(call.arguments)),
      });
  }
}
