// What the views share. Names and messages only ever become text nodes, never markup.

export const $ = (id) => document.getElementById(id);

export function element(tag, properties, ...children) {
  const node = Object.assign(document.createElement(tag), properties);
  node.append(...children);
  return node;
}

export const cameraUrl = (name, subject) => `cameras/${encodeURIComponent(name)}${subject ? `/${subject}` : ""}`;

export async function request(url, options) {
  const response = await fetch(url, options);
  if (response.status === 401) dispatchEvent(new Event("unauthorized"));
  return response;
}

// Calls `step` until `signal` aborts: one call at a time, and none while the tab is hidden.
export async function repeat(milliseconds, signal, step) {
  while (!signal.aborted) {
    const pause = new Promise((resolve) => setTimeout(resolve, milliseconds));
    if (!document.hidden) {
      try {
        await step();
        $("trouble").hidden = true;
      } catch (error) {
        $("trouble").hidden = signal.aborted;
        await new Promise((resolve) => setTimeout(resolve, 1000));
      }
    }
    await pause;
  }
}

export const isDown = (status) => ["offline", "unauthorized", "failed"].includes(status.state);

export const badge = (text, tone = "") => element("span", { className: `badge ${tone}` }, text);

export function badges(status) {
  const tone = status.state === "running" ? "good" : isDown(status) ? "bad" : "";
  const progress = status.state === "bootstrapping" ? ` ${Math.round(status.progress * 100)}%` : "";
  const moving = Object.keys(status.zones).filter((zone) => status.zones[zone]);
  return [
    badge(status.state + progress, tone),
    ...status.health.map((fault) => badge(fault, "bad")),
    ...["paused", "overloaded"].filter((flag) => status[flag]).map((flag) => badge(flag)),
    ...moving.map((zone) => badge(`motion: ${zone}`)),
  ];
}
