import { chromium, type Browser } from 'playwright-core';
import { programPath } from './programs.ts';

/** Headless, and with none of its own traffic to the network. */
export function launchBrowser(): Promise<Browser> {
  const args = ['gpu', 'quic', 'background-networking', 'component-update', 'sync'].map(
    (feature) => `--disable-${feature}`,
  );
  return chromium.launch({ executablePath: programPath('chromium'), args });
}
