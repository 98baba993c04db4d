import { tool } from 'polder';
import { z } from 'zod';
import { renderFirstPage } from './render.js';

// #region tool
export const preview = tool({
  name: 'preview',
  description: 'Shows the first page of a PDF as an image.',
  input: z.object({ url: z.string() }),
  effect: 'read',
  async execute({ url }, { files }) {
    const png = renderFirstPage(await files.read(url));
    return { page: 1, image: await files.write(png, { name: 'page-1.png', mediaType: 'image/png' }) };
  },
});
// #endregion
