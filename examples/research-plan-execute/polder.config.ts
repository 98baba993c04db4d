import { defineConfig } from 'polder/config';

const call = (name: string, args: object) => ({ toolCalls: [{ name, args }] });

export default defineConfig({
  demo({ node, prompt }) {
    const rounds = prompt.filter(({ role }) => role === 'tool').length;
    if (node.includes('/research/')) {
      return [call('web_search', { query: 'how to organise a team event' }), 'Book a room first, then invite.'][rounds];
    }
    if (node.includes('/plan/')) return '1. Book a room for six on Friday.\n2. Invite the team to it.';
    return [
      call('book_room', { day: 'Friday', seats: 6 }),
      call('send_invitation', { text: 'Lunch on Friday in the Library.' }),
      '[demo] The Library is booked for Friday, and the team is invited.',
    ][rounds];
  },
});
