import ms from "ms";

// Adds durations such as "2m" and "30s", and returns milliseconds.
export function total(durations) {
  return durations.map((text) => ms(text)).reduce((a, b) => a + b, 0);
}
