// Zones and ignored areas, drawn on the picture and given back as YAML. The daemon's config is never changed.

import { $, element } from "./page.js";

// JSON is YAML too, and quotes any name safely.
const flow = (value) => JSON.stringify(value).replaceAll("],[", "], [");

export class Editor {
  shapes = null; // a zone has a name and may have settings; an ignored area has neither
  draft = null;

  constructor(repaint) {
    this.repaint = repaint;
    $("draw-zone").onclick = () => this.begin({ name: this.newName() });
    $("draw-ignore").onclick = () => this.begin({});
    $("cancel").onclick = () => this.end(false);
    $("finish").onclick = () => this.end(true);
    $("picture").onclick = (event) => this.addCorner(event);
    this.changed();
  }

  startFrom({ zones = {}, ignore = [] }) {
    if (this.shapes) return;
    const named = Object.entries(zones).map(([name, { polygon, ...settings }]) => ({ name, polygon, settings }));
    this.shapes = [...named, ...ignore.map((polygon) => ({ polygon }))];
    this.changed();
  }

  newName() {
    const typed = $("zone-name").value.replaceAll("/", "-").replace(/^[\s.]+/, "").trim();
    let number = 1;
    while (this.shapes.some(({ name }) => name === `zone${number}`)) number++;
    return typed || `zone${number}`;
  }

  begin(shape) {
    this.draft = { ...shape, polygon: [] };
    $("picture").scrollIntoView({ block: "nearest" });
    this.changed();
  }

  addCorner({ clientX, clientY }) {
    if (!this.draft) return;
    const { left, top, width, height } = $("picture").getBoundingClientRect();
    // A finger cannot hit the very edge, so a corner near it snaps to it.
    const share = (value) => (value < 0.02 ? 0 : value > 0.98 ? 1 : Number(value.toFixed(3)));
    this.draft.polygon.push([share((clientX - left) / width), share((clientY - top) / height)]);
    this.changed();
  }

  end(keep) {
    if (keep) {
      const redrawn = this.shapes.find(({ name }) => name && name === this.draft.name);
      if (redrawn) redrawn.polygon = this.draft.polygon;
      else this.shapes.push(this.draft);
      $("zone-name").value = "";
    }
    this.draft = null;
    this.changed();
  }

  remove(shape) {
    this.shapes = this.shapes.filter((other) => other !== shape);
    this.changed();
  }

  yaml(shapes) {
    const zones = shapes.filter(({ name }) => name).flatMap(({ name, polygon, settings }) => {
      const keys = Object.entries({ polygon, ...settings }).filter(([, value]) => value !== undefined);
      return [`  ${flow(name)}:${keys.length ? "" : " {}"}`, ...keys.map(([key, value]) => `    ${key}: ${flow(value)}`)];
    });
    const ignore = shapes.filter(({ name }) => !name).map(({ polygon }) => `  - ${flow(polygon)}`);
    const section = (key, lines) => (lines.length ? [`${key}:`, ...lines] : []);
    return [...section("zones", zones), ...section("ignore", ignore)].map((line) => `    ${line}\n`).join("");
  }

  changed() {
    const [shapes, drawing] = [this.shapes ?? [], Boolean(this.draft)];
    for (const id of ["zone-name", "draw-zone", "draw-ignore"]) $(id).hidden = drawing || !this.shapes;
    $("finish").hidden = $("cancel").hidden = !drawing;
    $("finish").disabled = drawing && this.draft.polygon.length < 3;
    $("picture").classList.toggle("drawing", drawing);
    $("shapes").replaceChildren(
      ...shapes.map((shape) => element("button", { onclick: () => this.remove(shape) }, `Remove ${shape.name ?? "ignored area"}`)),
    );
    $("yaml").value = this.yaml(shapes);
    $("yaml").hidden = !shapes.length;
    const paste = shapes.length ? "Paste this under the camera in the config file, then send the daemon SIGHUP." : "";
    $("hint").textContent = drawing ? "Tap three or more corners on the picture, then Finish." : paste;
    this.repaint();
  }

  paint(pen) {
    const { width, height } = pen.canvas;
    pen.font = `bold ${Math.max(width / 45, 9)}px sans-serif`;
    for (const shape of [...(this.shapes ?? []), this.draft].filter((shape) => shape?.polygon?.length)) {
      const corners = shape.polygon.map(([x, y]) => [x * width, y * height]);
      const outline = new Path2D(`M${corners.join("L")}Z`);
      pen.fillStyle = shape.name ? "#00d0ff28" : "#000a";
      pen.fill(outline);
      pen.strokeStyle = pen.fillStyle = shape.name ? "#00d0ff" : "#fff";
      pen.stroke(outline);
      pen.fillText(shape.name ?? "ignored", corners[0][0] + 4, corners[0][1] + Math.max(width / 45, 9));
      if (shape === this.draft) for (const [x, y] of corners) pen.fillRect(x - 3, y - 3, 6, 6);
    }
  }
}
