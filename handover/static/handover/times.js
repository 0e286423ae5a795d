// Shows each <time> relative to now, with the exact local time on hover.

const words = new Intl.RelativeTimeFormat("en", { numeric: "auto", style: "short" });
const UNITS = [
  ["day", 86400],
  ["hour", 3600],
  ["minute", 60],
];

export function showTimes() {
  for (const element of document.querySelectorAll("time")) {
    const time = new Date(element.dateTime);
    const seconds = (time - Date.now()) / 1000;
    const [unit, size] = UNITS.find(([, size]) => Math.abs(seconds) >= size * 0.98) ?? [];
    const now = seconds > 5 ? "in under a minute" : "just now";
    const text = unit ? words.format(Math.round(seconds / size), unit) : now;
    if (element.textContent !== text) element.textContent = text;
    element.title = time.toLocaleString();
  }
}

showTimes();
setInterval(showTimes, 20_000);
