// A polder.config.ts for an app whose files lie in a bucket.
import { defineConfig } from 'polder/config';

// #region s3
export default defineConfig({
  files: {
    s3: {
      bucket: 'invoices',
      endpoint: process.env.S3_ENDPOINT,
      credentials: { accessKeyId: process.env.S3_KEY_ID!, secretAccessKey: process.env.S3_SECRET! },
    },
  },
});
// #endregion
