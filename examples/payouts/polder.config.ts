import { defineConfig } from 'polder/config';

export default defineConfig({
  demo({ prompt }) {
    const last = prompt.at(-1);
    const reference = last?.role === 'user' ? /reference (\w+)/.exec(last.text)?.[1] : undefined;
    return reference && `Your invoice is paid. The reference is ${reference}.`;
  },
});
