import { QueryClientProvider } from '@tanstack/react-query';
import { createRoot } from 'react-dom/client';
import { cache } from './api/queries.js';
import { takeToken } from './api/token.js';
import { Studio } from './studio.js';

takeToken();
// A new link may be pasted into a tab that is open, which loads nothing.
addEventListener('hashchange', takeToken);

function render(): void {
  createRoot(document.getElementById('studio') as HTMLElement).render(
    <QueryClientProvider client={cache}>
      <Studio />
    </QueryClientProvider>,
  );
}

// A graph's boxes are measured in the font.
document.fonts.load('12px Inter').then(render, render);
