"""An agent's own CDP client, such as Playwright or Puppeteer, as a guest that the lock also holds."""
