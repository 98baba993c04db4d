// Chromium, for tests and benchmarks. It imports nothing from vitest.
import { chromium } from 'playwright-core';
import which from 'which';

export function launchChromium() {
  return chromium.launch({ executablePath: process.env.CHROMIUM_PATH ?? which.sync('chromium') });
}
