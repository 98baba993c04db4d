// Stand-ins: they reach no service, and change nothing.
import { tool } from 'polder';
import { z } from 'zod';

export const webSearch = tool({
  name: 'web_search',
  description: 'Search the web (fixed demo results).',
  input: z.object({ query: z.string() }),
  effect: 'read',
  execute: () => [
    'Team events work best with a room that is booked a week ahead.',
    'Invitations should name the room and the time.',
  ],
});

export const bookRoom = tool({
  name: 'book_room',
  description: 'Book a meeting room.',
  input: z.object({ day: z.string(), seats: z.int().positive() }),
  effect: 'once',
  execute: ({ day, seats }) => ({ room: seats > 8 ? 'Atrium' : 'Library', day }),
});

export const sendInvitation = tool({
  name: 'send_invitation',
  description: 'Send an invitation to the team.',
  input: z.object({ text: z.string() }),
  effect: 'once',
  execute: () => 'sent',
});
