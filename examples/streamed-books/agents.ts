// A node reads a reply while it is written, and announces each book as soon as it is complete.
import { agent, markdownItems, node, strategy, user } from 'polder';
import { z } from 'zod';

const FORMAT = `Answer in Markdown. For each book write exactly:
# <title>
- <author>
- <description in one sentence>`;

// #region stream
const Book = z.object({ title: z.string(), author: z.string(), description: z.string() });
type Book = z.infer<typeof Book>;

const readBooks = node('readBooks', async (wish: string, { llm, emit }) => {
  llm.appendPrompt(user(wish), user(FORMAT));
  const stream = markdownItems(llm.requestLLMStreaming(), Book, {
    read: ({ heading, bullets: [author, description] }) => ({ title: heading, author, description }),
  });

  let books: Book[] = [];
  for await (const frame of stream) {
    if (frame.type === 'restart') {
      books = [];
      emit('restart', null);
    } else {
      books.push(frame.item);
      emit('book', frame.item);
    }
  }
  return books;
});
// #endregion

export const libraryAssistant = agent({
  name: 'libraryAssistant',
  input: z.string().min(1),
  model: 'demo/librarian',
  strategy: strategy<string, Book[]>('libraryAssistant', ({ nodeStart, nodeFinish, chain }) =>
    chain(nodeStart, readBooks, nodeFinish),
  ),
});
