import { defineConfig } from 'polder/config';

const INDOORS = {
  short: 'Stay indoors, and take an umbrella.',
  detailed: 'Keep to indoor places such as museums and tea houses, book ahead, and go by metro with an umbrella.',
};
const OUTDOORS = {
  short: 'It is a good day to be outdoors, with sunscreen.',
  detailed: 'Start early for parks and outdoor walks, rest in the shade at noon, and carry water and sunscreen.',
};

export default defineConfig({
  // The canned replies of demo/travel. A real model never comes here.
  demo({ prompt, node }) {
    const facts = prompt.findLast((message) => message.role === 'user')?.text ?? '';
    const advice = facts.split('\n').at(-1)?.includes('indoor') ? INDOORS : OUTDOORS;
    const intent = /^Intent: (.*)$/m.exec(facts)?.[1];
    return node.endsWith('/shortVersion') ? advice.short : `Your plan: ${intent}. ${advice.detailed}`;
  },
});
