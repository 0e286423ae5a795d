"""Connects an agent's own CDP client, such as Playwright or Puppeteer, to a space, and locks it out during a hold."""
