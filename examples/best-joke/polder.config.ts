import { defineConfig } from 'polder/config';

const REPLIES: Record<string, string> = {
  'bestJoke/contest/first': '[demo] I would tell you a joke about UDP, but you might not get it.',
  'bestJoke/contest/second': '[demo] My workflow crashed mid-joke. It came back and delivered the punchline once.',
  'bestJoke/contest/third': '[demo] There are two hard things in programming: naming, caching and counting.',
  'bestJoke/contest': JSON.stringify({ reason: '[demo] It has the best timing.', index: 1 }),
};

export default defineConfig({ demo: ({ node }) => REPLIES[node] });
