import { tool } from 'polder';
import { z } from 'zod';

const FORECASTS = [
  { names: ['beijing', 'peking', '北京', '北京市'], summary: 'light rain, 18 °C', isRainy: true },
  { names: ['shanghai', '上海', '上海市'], summary: 'sunny, 26 °C', isRainy: false },
];

// #region tool
export const getWeather = tool({
  name: 'get_weather',
  description: "Today's weather in a city. Fixed demo data, not a forecast.",
  input: z.object({ city: z.string() }),
  output: z.object({ city: z.string(), summary: z.string(), isRainy: z.boolean() }),
  effect: 'read',
  execute({ city }) {
    const found = FORECASTS.find(({ names }) => names.includes(city.normalize('NFKC').toLowerCase()));
    if (!found) throw new Error(`The demo data has no weather for "${city}". Try Beijing (北京) or Shanghai (上海).`);
    return { city, summary: found.summary, isRainy: found.isRainy };
  },
});
// #endregion
