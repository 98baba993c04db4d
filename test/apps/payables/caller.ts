import { z } from 'zod';

// #region caller
export const Caller = z.object({ user: z.string(), limit: z.number() });
// #endregion
