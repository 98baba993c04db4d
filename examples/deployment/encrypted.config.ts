// A polder.config.ts for an app whose histories the server cannot read.
import { defineConfig } from 'polder/config';
import { encryptionCodec } from './codec.js';

// #region codec
export default defineConfig({
  dataConverter: { payloadCodecs: [encryptionCodec(process.env.PAYLOAD_KEY)] },
});
// #endregion
