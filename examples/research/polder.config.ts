import { defineConfig } from 'polder/config';

const REPLIES: Record<string, string> = {
  researcher: 'A polder is low land that dikes enclose and pumps keep dry.',
  reviewer: 'The findings are correct, and leave out how the soil subsides.',
  outsider: 'Polders are land won from the water.',
};

export default defineConfig({
  // The canned replies of demo/research. A real model never comes here.
  demo: ({ node }) => REPLIES[node.split('/').at(-2) ?? ''],
});
