import { Agent } from '@openai/agents-core';
import { activityAsTool, TemporalOpenAIRunner } from '@temporalio/openai-agents/workflow';
import { PAGE_TOOL } from '../page-tool.js';

export async function loop(task) {
  const tools = [activityAsTool(PAGE_TOOL, { startToCloseTimeout: '10 minutes' })];
  const agent = new Agent({ name: 'loop', model: 'bench', tools });
  return (await new TemporalOpenAIRunner().run(agent, task, { maxTurns: 1_000 })).finalOutput;
}
