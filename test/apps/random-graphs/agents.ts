import { randomAgent } from './generator.js';

export const [random0, random1, random2, random3, random4, random5, random6, random7, random8, random9] = Array.from(
  { length: 10 },
  (_, seed) => randomAgent(seed, 2),
);
