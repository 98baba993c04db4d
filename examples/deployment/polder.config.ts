import { defineConfig } from 'polder/config';
import { openDatabase } from './database.js';

// #region dependencies
export default defineConfig({
  dependencies: () => ({ database: openDatabase() }),
});
// #endregion
