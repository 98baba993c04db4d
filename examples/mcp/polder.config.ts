import { defineConfig } from 'polder/config';

export default defineConfig({
  demo: ({ prompt }) =>
    prompt.at(-1)?.role === 'user'
      ? { toolCalls: [{ name: 'count_copies', args: { title: 'Middlemarch' } }] }
      : undefined,
});
