import { defineConfig } from 'polder/config';

export default defineConfig({
  demo({ prompt }) {
    const last = prompt.at(-1);
    if (last?.role !== 'tool') {
      const person = /\b(\p{Lu}\p{L}+)['’]s favou?rite/u.exec(last?.text ?? '')?.[1] ?? 'nobody';
      return { toolCalls: [{ name: 'get_favorite_pet', args: { person } }] };
    }
    const result = last.results[0]?.result;
    return result?.ok ? `[demo] It is ${String(result.value)}.` : `[demo] I do not know. ${result?.error.message}`;
  },
});
