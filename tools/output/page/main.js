// Starts the page.

function setUpTheme() {
  const root = document.documentElement;
  const preference = matchMedia("(prefers-color-scheme: dark)");
  const follow = () => (root.dataset.theme = preference.matches ? "dark" : "light");
  const toggle = () => (root.dataset.theme = root.dataset.theme === "dark" ? "light" : "dark");
  follow();
  preference.onchange = follow;
  byId("theme").onclick = toggle;
  bindKeys(document.body, {d: toggle});
}

function setUpHelp() {
  const dialog = /** @type {HTMLElement & {showModal(): void}} */ (byId("keys"));
  byId("show-keys").onclick = () => dialog.showModal();
  dialog.onkeydown = (event) => event.stopPropagation();
  bindKeys(document.body, {"?": () => dialog.showModal()});
}

async function startPage() {
  const data = await unpack(byId("data").textContent ?? "");
  if ("pairs" in data) new DiffPage(data);
  else new TracePage(data);
  address.start();
  document.body.dataset.ready = "";
}

setUpTheme();
setUpHelp();
startPage().catch((error) => {
  byId("notices").append(make("p.notice", `This page could not be drawn: ${error}`));
  throw error;
});
