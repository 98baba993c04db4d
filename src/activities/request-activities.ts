import type { Result } from '../core/failure.js';
import type { Json } from '../core/json.js';
import type { CheckEditInput, RequestInput, RequestOutput } from '../format/calls.js';
import { substanceOf } from '../format/people.js';
import { awaitedTool } from './awaited-tool.js';
import { runInfo } from './current-activity.js';
import { needsApproval, parseArguments, type RunnableTool } from './execute-tool.js';
import { missingTool } from './tool-recovery.js';

type Tools = ReadonlyMap<string, RunnableTool>;

export function requestActivity(tools: Tools): (input: RequestInput) => Promise<RequestOutput> {
  return async (input) => {
    const { request, calls } = input;
    if (request.kind === 'question')
      return { ok: true, value: { needed: true, id: request.id, substance: substanceOf(request) } };
    if (input.wasAsked) return { ok: true, value: { needed: true, id: request.id } };
    const tool = awaitedTool(tools, request.call.name);
    const needed = tool
      ? await needsApproval(tool, request.call.args as Json, runInfo(input), calls)
      : missingTool(request.call.name);
    return needed.ok ? { ok: true, value: { needed: needed.value, id: request.id } } : needed;
  };
}

export function checkEditActivity(tools: Tools): (input: CheckEditInput) => Promise<Result<null>> {
  return async ({ tool: name, args }) => {
    const tool = awaitedTool(tools, name);
    const parsed = tool ? await parseArguments(tool, args) : missingTool(name);
    return parsed.ok ? { ok: true, value: null } : parsed;
  };
}
