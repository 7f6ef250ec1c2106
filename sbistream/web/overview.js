// Every camera at a glance. Only tiles that are on the screen fetch a picture.

import { $, badges, cameraUrl, element, isDown, repeat, request } from "./page.js";

function newTile(name) {
  const image = element("img", { alt: "", hidden: true });
  image.onload = () => (image.hidden = false);
  image.onerror = () => (image.hidden = true);
  const [state, reason] = [element("span"), element("p", { className: "note" })];
  const link = element(
    "a",
    { className: "card", href: `#${encodeURIComponent(name)}` },
    element("div", { className: "thumbnail" }, image),
    element("h2", {}, name, " ", state),
    reason,
  );
  return { link, image, state, reason };
}

export function showOverview(signal) {
  const tiles = new Map();
  $("overview").replaceChildren();
  repeat(1000, signal, async () => {
    const cameras = new Map(Object.entries(await (await request("cameras", { signal })).json()));
    for (const [name, tile] of tiles) {
      if (!cameras.has(name)) tiles.delete(name) && tile.link.remove();
    }
    for (const [name, status] of cameras) {
      if (!tiles.has(name)) $("overview").append(tiles.set(name, newTile(name)).get(name).link);
      const tile = tiles.get(name);
      tile.state.replaceChildren(...badges(status));
      tile.reason.textContent = status.reason;
      tile.link.classList.toggle("stale", isDown(status));
    }
    for (const [name, { link, image }] of tiles) {
      const { top, bottom } = link.getBoundingClientRect();
      const { processed } = cameras.get(name);
      if (processed && bottom > 0 && top < innerHeight && image.complete) {
        image.src = `${cameraUrl(name, "thumbnail.jpg")}?${processed}`;
      }
    }
    const running = [...cameras.values()].filter((status) => status.state === "running").length;
    $("summary").textContent = `${running} of ${cameras.size} running`;
  });
}
