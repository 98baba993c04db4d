import { unwrap, user, type AnyTool, type Context, type ModelId } from '../../graph/kit.js';
import { sideSession } from '../asking.js';
import { objectOf, textList } from '../shapes.js';

/** For a scope's `selectTools`: on each entry a model picks the tools that the subtask needs. Unknown names are ignored. */
export function autoSelectForTask(
  subtaskDescription: string,
  options: { model?: ModelId } = {},
): (ctx: Context) => Promise<readonly AnyTool[]> {
  return async ({ llm }) => {
    const candidates = llm.tools;
    if (candidates.length === 0) return candidates;
    const side = sideSession(llm, options.model);
    const listed = candidates.map(({ name, description }) => `- ${name}: ${description}`).join('\n');
    side.appendPrompt(
      user(`The next subtask is: ${subtaskDescription}\n\nName the tools that it needs, of these:\n${listed}`),
    );
    const { tools } = unwrap(await side.requestLLMStructured(objectOf({ tools: textList })));
    return candidates.filter(({ name }) => tools.includes(name));
  };
}
