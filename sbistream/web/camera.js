// One camera: its picture under the mask, its background, certificate and events.

import { Editor } from "./editor.js";
import { $, badge, badges, cameraUrl, element, isDown, repeat, request } from "./page.js";

const PICTURE_EVERY = 80;

async function decode(type, base64) {
  const image = element("img", { src: `data:image/${type};base64,${base64}` });
  await image.decode();
  return image;
}

function tinted(mask, colour) {
  const pen = new OffscreenCanvas(mask.width, mask.height).getContext("2d");
  pen.drawImage(mask, 0, 0);
  pen.globalCompositeOperation = "multiply";
  pen.fillStyle = colour;
  pen.fillRect(0, 0, mask.width, mask.height);
  return pen.canvas;
}

function paint({ view, picture, mask }, editor) {
  const canvas = $("picture");
  [canvas.width, canvas.height] = view.size;
  canvas.style.maxWidth = `${(72 * canvas.width) / canvas.height}vh`; // a tall picture still fits the screen
  const pen = canvas.getContext("2d");
  pen.drawImage(picture, 0, 0);
  if (mask && $("show-mask").checked) {
    // Darken, then add red, so that the mask shows on bright and dark things alike.
    for (const [operation, colour] of [["difference", "#003030"], ["screen", "#c00030"]]) {
      pen.globalCompositeOperation = operation;
      pen.drawImage(tinted(mask, colour), 0, 0);
    }
    pen.globalCompositeOperation = "source-over";
  }
  pen.lineWidth = Math.max(canvas.width / 400, 1);
  pen.strokeStyle = "#ffe600";
  const scale = view.size[0] / view.source_size[0];
  for (const { box } of ($("show-regions").checked && view.regions) || []) pen.strokeRect(...box.map((n) => n * scale));
  editor.paint(pen);
}

function showCertificate(certificate) {
  $("certificate").hidden = !certificate;
  if (!certificate) return;
  const percent = (share) => `${(100 * share).toFixed(1)}%`;
  const { certified, region, reasons, shift, threshold } = certificate;
  $("verdict").replaceChildren(certified ? badge("certified", "good") : badge("not certified"));
  $("region").textContent =
    `The region that meets the conditions is ${percent(region.share)} of the picture and holds ` +
    `${percent(region.foreground_share)} of the foreground (shift ${shift}, noise threshold ${threshold}).`;
  $("reasons").replaceChildren(...reasons.map((reason) => element("li", {}, reason)));
}

function showDetails({ status, certificate, events }) {
  $("badges").replaceChildren(...badges(status));
  $("reason").textContent = status.reason;
  $("picture").classList.toggle("stale", isDown(status));
  $("bootstrap").hidden = status.state !== "bootstrapping";
  $("progress").value = status.progress;
  $("pause").textContent = status.paused ? "Resume learning" : "Pause learning";
  $("counts").textContent =
    `${status.processed} frames processed, ${status.dropped} dropped, ${status.reconnects} reconnects`;
  const age = status.background_age;
  $("age").textContent = age === null ? "None yet." : `Made ${Math.round(age)} s ago.`;
  const line = ({ timestamp, type, zone, reason }) =>
    `${new Date(timestamp * 1000).toLocaleTimeString()} ${type.replaceAll("_", " ")} ${zone ?? reason ?? ""}`;
  $("events").replaceChildren(...events.toReversed().slice(0, 12).map((event) => element("li", {}, line(event))));
  showCertificate(certificate);
}

export function showCamera(name, signal) {
  let latest, backgroundAge = Infinity, paused = false;
  const repaint = () => latest && !signal.aborted && paint(latest, editor);
  const editor = new Editor(repaint);
  const order = (verb) => request(cameraUrl(name, verb), { method: "POST" });
  $("name").textContent = name;
  $("background").hidden = true;
  $("picture").getContext("2d").reset();
  $("pause").onclick = () => order(paused ? "resume" : "pause");
  $("again").onclick = () => confirm("Forget the background? There are no masks until the new one.") && order("bootstrap");
  $("show-mask").onchange = $("show-regions").onchange = repaint;

  repeat(500, signal, async () => {
    const response = await request(cameraUrl(name), { signal });
    if (response.status === 404) return location.assign("#");
    const details = await response.json();
    showDetails(details);
    editor.startFrom(details);
    paused = details.status.paused;
    const age = details.status.background_age ?? Infinity;
    if (age < backgroundAge) {
      $("background").hidden = false;
      $("background").src = `${cameraUrl(name, "background.png")}?${Date.now()}`;
      if (details.certificate) $("map").src = `${cameraUrl(name, "certificate.png")}?${Date.now()}`;
    }
    backgroundAge = age;
  });
  repeat(PICTURE_EVERY, signal, async () => {
    const response = await request(cameraUrl(name, "view"), { signal });
    if (!response.ok) return;
    const view = await response.json();
    latest = { view, picture: await decode("jpeg", view.picture), mask: view.mask && (await decode("png", view.mask)) };
    repaint();
  });
}
