import { defineConfig } from 'polder/config';

export default defineConfig({
  demo: () => `# Moby-Dick
- Herman Melville
- [demo] A captain hunts the whale that took his leg.

# Treasure Island
- Robert Louis Stevenson
- [demo] A boy finds a map, and sails with the wrong cook.

# Twenty Thousand Leagues Under the Seas
- Jules Verne
- [demo] Three castaways tour the oceans in a submarine.
`,
});
