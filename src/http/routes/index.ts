// The route table. Its type names every route of shapes.ts, so none can be missing.
import { z } from 'zod';
import * as answers from '../answers.js';
import { openApiDocument } from '../openapi.js';
import { rowsOf, type Routes } from '../route.js';
import type { Api } from '../shapes.js';
import { sessionView } from '../views/session.js';
import { agentRoutes } from './agents.js';
import { backtestRoutes } from './backtests.js';
import { inboxRoutes } from './inbox.js';
import { operatingRoutes } from './operating.js';
import { readingRoutes } from './reading.js';
import { startingRoutes } from './starting.js';

export const ROUTES: Routes<keyof Api> = {
  'GET /api/session': {
    summary: 'Who asks, and what this server can do for them',
    answer: answers.session,
    serve: (asked) => sessionView(asked, asked.user),
  },
  'GET /api/openapi.json': {
    summary: 'This document',
    answer: z.record(z.string(), z.unknown()),
    serve: () => openApiDocument(rowsOf(ROUTES)),
  },
  ...readingRoutes,
  ...startingRoutes,
  ...inboxRoutes,
  ...operatingRoutes,
  ...agentRoutes,
  ...backtestRoutes,
};
