// A travel advisor. The graph looks up the weather and chooses the branch; the model only words the advice.
import {
  agent,
  AgentError,
  createStorageKey,
  node,
  nodeExecuteSingleTool,
  parallel,
  strategy,
  subgraph,
  system,
  unwrap,
  user,
} from 'polder';
import { z } from 'zod';
import { getWeather } from './tools.js';

const TravelRequest = z.object({ city: z.string().trim().min(1), intent: z.string().trim().min(1) });
type TravelRequest = z.infer<typeof TravelRequest>;

interface Weather {
  city: string;
  summary: string;
  isRainy: boolean;
}

const requestKey = createStorageKey<TravelRequest>('travel.request');
const weatherKey = createStorageKey<Weather>('travel.weather');

// #region research
const research = subgraph<TravelRequest, Weather>('research', {}, ({ nodeStart, nodeFinish, chain }) => {
  const saveRequest = node('saveRequest', (request: TravelRequest, { storage }) => {
    storage.set(requestKey, request);
    return { city: request.city };
  });
  const queryWeather = nodeExecuteSingleTool('queryWeather', getWeather, { appendPrompt: false }).transform(unwrap);
  chain(nodeStart, saveRequest, queryWeather, nodeFinish);
});
// #endregion

const saveWeather = node('saveWeather', (weather: Weather, { storage }) => {
  storage.set(weatherKey, weather);
  return weather;
});

const brief = (name: string, rule: string) =>
  node(name, ({ city, summary }: Weather, { storage }) =>
    [`City: ${city}`, `Today: ${summary}`, `Intent: ${storage.getValue(requestKey).intent}`, `Rule: ${rule}`].join(
      '\n',
    ),
  );

const indoorAdvice = brief('indoorAdvice', 'Suggest indoor activities only, and an umbrella.');
const outdoorAdvice = brief('outdoorAdvice', 'Outdoor activities are fine. Suggest sunscreen and water.');

// #region drafts
const draft = (name: string, label: string, task: string) =>
  node(name, async (facts: string, { llm }) => {
    llm.rewritePrompt(() => [system(`${task} Keep to the rule, and write in the intent's language.`), user(facts)]);
    const { text } = await llm.requestLLMWithoutTools();
    if (text.trim() === '') throw new AgentError('app.EmptyDraft', 'The model wrote no advice.');
    return `${label}: ${text}`;
  });

const polish = parallel('polish', [
  draft('shortVersion', 'In short', 'Give travel advice in one sentence.'),
  draft('detailedVersion', 'In detail', 'Give detailed travel advice, with what to watch out for.'),
]).fold('', (advice, text) => `${advice}\n\n${text}`);
// #endregion

// A fold goes on with the storage from before the fork, so the weather is still there.
const composeFinal = node('composeFinal', (advice: string, { storage }) => {
  const { city, summary } = storage.getValue(weatherKey);
  return `Weather in ${city} today (demo data): ${summary}${advice}`;
});

// #region graph
const advisor = strategy<TravelRequest, string>('travel', ({ nodeStart, nodeFinish, edge, chain }) => {
  chain(nodeStart, research, saveWeather);
  edge(saveWeather)
    .onCondition((weather) => weather.isRainy)
    .forwardTo(indoorAdvice);
  edge(saveWeather)
    .onCondition((weather) => !weather.isRainy)
    .forwardTo(outdoorAdvice);
  chain(indoorAdvice, polish);
  chain(outdoorAdvice, polish, composeFinal, nodeFinish);
});

export const travel = agent({
  name: 'travel',
  description: "Advice for a day out, by the city's weather.",
  input: TravelRequest,
  model: 'demo/travel',
  maxIterations: 30,
  strategy: advisor,
});
// #endregion
