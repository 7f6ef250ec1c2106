// Prints a line of JSON for each mask, by docs/messages.md.
//   npm install && node masks.js [ENDPOINT] [CAMERA]
import { createHash } from "node:crypto";
import { inflateSync } from "node:zlib";
import { Subscriber } from "zeromq";

const [endpoint = "tcp://127.0.0.1:5555", camera] = process.argv.slice(2);

// One byte per pixel, row by row: 255 for foreground.
function decodeMask(payload, [width, height]) {
  const rows = inflateSync(payload);
  const rowBytes = Math.ceil(width / 8);
  const mask = new Uint8Array(width * height);
  for (let y = 0; y < height; y++) {
    for (let x = 0; x < width; x++) {
      mask[y * width + x] = rows[y * rowBytes + (x >> 3)] & (0x80 >> (x & 7)) ? 255 : 0;
    }
  }
  return mask;
}

const socket = new Subscriber();
socket.connect(endpoint);
socket.subscribe(camera ? `mask/${camera}/` : "mask/");

for await (const [, text, payload] of socket) {
  const { version, camera, sequence, size, regions } = JSON.parse(text);
  if (version !== 1) throw new Error(`cannot read format version ${version}`);
  const mask = decodeMask(payload, size);
  const foreground = mask.reduce((count, value) => count + (value > 0), 0);
  const sha256 = createHash("sha256").update(mask).digest("hex");
  console.log(JSON.stringify({ camera, sequence, foreground, regions: regions.length, sha256 }));
}
