// Times are milliseconds since 1970, and are shown in the browser's own zone.

export const SECOND = 1000;
export const MINUTE = 60 * SECOND;
export const HOUR = 60 * MINUTE;

/** The start of that time's day, or of one so many later. */
export function startOfDay(time, days = 0) {
  const date = new Date(time);
  return new Date(date.getFullYear(), date.getMonth(), date.getDate() + days).getTime();
}

export const clockOf = (time, timeStyle = "medium") =>
  new Date(time).toLocaleTimeString([], { timeStyle });

export const dayOf = (time) =>
  new Date(time).toLocaleDateString([], { weekday: "short", day: "numeric", month: "short" });

/** The service's messages give times in its own zone, as ISO 8601. */
export const withOwnTimes = (text) =>
  text.replace(/\d{4}-\d\d-\d\dT[\d:]{8}[+-]\d\d:\d\d/g, (time) =>
    startOfDay(time) === startOfDay(Date.now())
      ? clockOf(time)
      : `${dayOf(time)}, ${clockOf(time)}`,
  );

export function lengthOf(seconds) {
  const whole = Math.round(seconds);
  if (whole < 60) return `${whole} s`;
  if (whole < 3600) return `${Math.floor(whole / 60)} min ${whole % 60} s`;
  return `${Math.floor(whole / 3600)} h ${Math.floor(whole / 60) % 60} min`;
}

/** As a field of type datetime-local has it. */
export const typedOf = (time) =>
  new Date(time - new Date(time).getTimezoneOffset() * MINUTE).toISOString().slice(0, 19);

/** Throws for one that the clocks skip or pass twice. */
export function timeOfTyped(text) {
  const time = new Date(text).getTime();
  if (Number.isNaN(time)) throw new Error("Give a date and a time.");
  if (!typedOf(time).startsWith(text.slice(0, 16)))
    throw new Error("That time did not occur here, since the clocks went forward.");
  if ([HOUR / 2, HOUR].some((shift) => typedOf(time + shift) === typedOf(time)))
    throw new Error("That time occurred twice, since the clocks went back. Use the timeline.");
  return time;
}
