// Where things are. The defaults suit the demo on one machine.
import { fileURLToPath } from 'node:url';

const inApp = (path: string) => fileURLToPath(new URL(path, import.meta.url));

export const settings = {
  appFolder: inApp('.'),
  // The demo keeps its data beside Polder's own, so that deleting one folder starts it afresh.
  dataFolder: inApp('.polder'),
  webPort: Number(process.env.WEB_PORT ?? 3000),
  bankPort: Number(process.env.BANK_PORT ?? 3001),
  webhookSecret: process.env.BANK_WEBHOOK_SECRET ?? 'only for the demo',
};

export const webUrl = `http://127.0.0.1:${settings.webPort}`;
export const bankUrl = `http://127.0.0.1:${settings.bankPort}`;
