import { tool } from 'polder';
import { z } from 'zod';

const PETS = new Map([
  ['Alice', 'a cat called Miso'],
  ['Bob', 'a tortoise called Dash'],
]);

export const getFavoritePet = tool({
  name: 'get_favorite_pet',
  description: "Look up a person's favorite pet.",
  input: z.object({ person: z.string().describe('A first name, such as Alice') }),
  effect: 'read',
  execute({ person }) {
    const pet = PETS.get(person);
    if (!pet) throw new Error(`Only ${[...PETS.keys()].join(' and ')} are on file.`);
    return pet;
  },
});
