// Shows each <time> relative to now, with the exact local time on hover.

const REFRESH_MS = 20_000;
const formatter = new Intl.RelativeTimeFormat("en", { numeric: "auto", style: "short" });
/** @type {{ unit: Intl.RelativeTimeFormatUnit, length: number }[]} */
const UNITS = [
  { unit: "day", length: 86400 },
  { unit: "hour", length: 3600 },
  { unit: "minute", length: 60 },
];

/** @param {number} seconds How far a time is from now. It is negative for the past. */
export function relativeTime(seconds) {
  // A unit is used from slightly below its length, so that a deadline set an hour ahead reads "in 1 hr." at first.
  const largest = UNITS.find(({ length }) => Math.abs(seconds) >= length * 0.98);
  if (largest) return formatter.format(Math.round(seconds / largest.length), largest.unit);
  // The server's clock may be a little ahead of this one, so the next few seconds also count as now.
  return seconds > 5 ? "in under a minute" : "just now";
}

export function showTimes() {
  for (const element of document.querySelectorAll("time")) {
    const time = new Date(element.dateTime);
    const text = relativeTime((time.getTime() - Date.now()) / 1000);
    if (element.textContent !== text) element.textContent = text;
    element.title = time.toLocaleString();
  }
}

export function keepTimesCurrent() {
  setInterval(showTimes, REFRESH_MS);
}
