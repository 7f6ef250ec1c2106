import { showCamera } from "./camera.js";
import { showOverview } from "./overview.js";
import { $ } from "./page.js";

let view = new AbortController();

function show(id) {
  view.abort();
  view = new AbortController();
  for (const section of ["login", "overview", "camera"]) $(section).hidden = section !== id;
  $("summary").textContent = "";
  return view.signal;
}

function route() {
  const name = decodeURIComponent(location.hash.slice(1));
  if (name) showCamera(name, show("camera"));
  else showOverview(show("overview"));
}

$("login").onsubmit = async (event) => {
  event.preventDefault();
  const response = await fetch("login", { method: "POST", headers: { Authorization: `Bearer ${$("token").value}` } });
  $("refused").hidden = response.ok;
  $("token").value = "";
  if (response.ok) route();
};
addEventListener("unauthorized", () => show("login"));
addEventListener("hashchange", route);
route();
