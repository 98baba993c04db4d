// Three models write a joke at once, and a judge picks the best. They may be of three providers:
// { "topic": "tabs", "models": ["openai/gpt-5", "anthropic/claude-sonnet-4-5", "deepseek/deepseek-flash"] }
import { agent, judgeBest, node, parallel, strategy, system, user, type ModelId } from 'polder';
import { z } from 'zod';

const Model = z.templateLiteral([z.string().min(1), '/', z.string().min(1)]);
const DEMO_MODELS: [ModelId, ModelId, ModelId] = ['demo/first', 'demo/second', 'demo/third'];

const Request = z.object({
  topic: z.string().min(1),
  models: z.tuple([Model, Model, Model]).default(DEMO_MODELS),
  judge: Model.optional().describe('The default is the first of the models'),
});
type Request = z.infer<typeof Request>;

const seatJudge = node('seatJudge', (request: Request, { llm }) => {
  llm.model = request.judge ?? request.models[0];
  return request;
});

// #region parallel
const comedian = (name: string, seat: 0 | 1 | 2) =>
  node(name, async ({ topic, models }: Request, { llm }) => {
    llm.model = models[seat];
    llm.appendPrompt(system('You are a comedian.'), user(`Tell me a joke about ${topic}.`));
    return (await llm.requestLLMWithoutTools()).text;
  });

const contest = parallel('contest', [comedian('first', 0), comedian('second', 1), comedian('third', 2)]).selectByIndex(
  judgeBest({ task: 'You are a comedy critic. Pick the funniest joke.' }),
);
// #endregion

export const bestJoke = agent({
  name: 'bestJoke',
  description: 'Takes a topic, or { topic, models, judge }.',
  input: z.union([
    Request,
    z
      .string()
      .min(1)
      .transform((topic): Request => ({ topic, models: DEMO_MODELS })),
  ]),
  model: DEMO_MODELS[0],
  strategy: strategy<Request, string>('bestJoke', ({ nodeStart, nodeFinish, chain }) =>
    chain(nodeStart, seatJudge, contest, nodeFinish),
  ),
});
