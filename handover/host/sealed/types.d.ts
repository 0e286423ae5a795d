// What code_instead.js adds to the probe.

interface Probe {
  askForCodeInstead(): boolean;
}
