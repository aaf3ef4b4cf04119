// Keeps the address in step with the controls, and swaps in what the server draws for it. It computes no figure.

/** @typedef {HTMLInputElement | HTMLSelectElement} Control */

/** The scenario. The address follows it once it is drawn, as browsers limit how often an address may change. */
let scenario = new URLSearchParams(location.search);
/** @type {"figures" | "view" | null} What must be drawn next. */
let wanted = null;
let isDrawing = false;

/** One request is out at a time, and the next is for the latest scenario. @param {"figures" | "view"} extent */
async function draw(extent) {
  if (wanted !== "view") wanted = extent;
  if (isDrawing) return;
  isDrawing = true;
  document.body.setAttribute("aria-busy", "true");
  while (wanted) {
    const [asked, query] = [wanted, `?${scenario}`];
    wanted = null;
    const html = await fetch(`/${asked}${query}`).then((answer) => (answer.ok ? answer.text() : null), () => null);
    if (html !== null) swap(new DOMParser().parseFromString(html, "text/html"), asked === "view" && !wanted);
    if (wanted && asked === "view") wanted = "view";
    document.querySelector("#lost")?.toggleAttribute("hidden", html !== null);
  }
  isDrawing = false;
  document.body.removeAttribute("aria-busy");
  history.replaceState(null, "", scenario.size ? `?${scenario}` : "/");
}

/** Keeps the focus, and what is unfolded. @param {Document} drawn @param {boolean} withControls */
function swap(drawn, withControls) {
  const focused = document.activeElement?.id;
  for (const open of document.querySelectorAll("details[data-keep][open]")) {
    drawn.querySelector(`[data-keep="${open.getAttribute("data-keep")}"]`)?.setAttribute("open", "");
  }
  for (const part of document.querySelectorAll(withControls ? "[data-live], #controls" : "[data-live]")) {
    const scrolled = part.scrollTop;
    part.replaceChildren(...(drawn.getElementById(part.id)?.childNodes ?? []));
    part.scrollTop = scrolled;
  }
  document.title = `${document.querySelector("[data-title]")?.getAttribute("data-title")} · bricklint`;
  if (focused && document.activeElement?.id !== focused) document.getElementById(focused)?.focus({ preventScroll: true });
}

/** The slider and the box of one setting. @param {string} name @returns {Control[]} */
function controlsOf(name) {
  return /** @type {Control[]} */ ([...document.getElementsByName(name)]);
}

/** @param {Control} control @param {string} value */
function set(control, value) {
  const isChange = value !== "" && value !== control.dataset.written;
  if (isChange) scenario.set(control.name, value);
  else scenario.delete(control.name);
  control.closest(".control")?.classList.toggle("changed", isChange);
  for (const twin of controlsOf(control.name)) {
    if (twin !== document.activeElement && ["range", "number"].includes(twin.type)) twin.value = value;
  }
}

/** Pushes the other end of a range along. @param {Control} control */
function keepInOrder({ value, dataset }) {
  const other = controlsOf(dataset.below ?? dataset.above ?? "").at(-1);
  if (!other || value === "" || other.value === "") return;
  if (dataset.below ? Number(value) > Number(other.value) : Number(value) < Number(other.value)) set(other, value);
}

/** @param {Event} event */
function onControl({ target, type }) {
  if (!(target instanceof HTMLInputElement || target instanceof HTMLSelectElement) || !target.name) return;
  const redraws = "redraws" in target.dataset;
  // Half a node type or a cron expression is not worth asking about.
  if (redraws && type === "input") return;
  // Each cloud has its own node types and regions.
  if (target.name === "cloud") scenario = new URLSearchParams();
  const isSwitch = target instanceof HTMLInputElement && target.type === "checkbox";
  const before = String(scenario);
  set(target, isSwitch ? (target.checked ? "on" : "off") : target.value.trim());
  if (target.type === "range" || type === "change") keepInOrder(target);
  // The wait lets the focus reach the next control, which the swap then keeps.
  if (redraws) setTimeout(() => draw("view"));
  else if (String(scenario) !== before) draw("figures");
}

/** @param {HTMLElement} button */
async function copy(button) {
  const source = document.getElementById(button.dataset.copy ?? "");
  const label = button.textContent;
  try {
    await navigator.clipboard.writeText(source?.textContent ?? location.href);
    button.textContent = "Copied";
  } catch {
    if (source) getSelection()?.selectAllChildren(source);
    button.textContent = "Copy it by hand";
  }
  setTimeout(() => (button.textContent = label), 1500);
}

/** @param {MouseEvent} event */
async function onClick(event) {
  if (!(event.target instanceof Element)) return;
  const button = event.target.closest("button[data-copy]");
  if (button instanceof HTMLElement) return copy(button);
  const link = event.target.closest('a[href^="?"]');
  if (!(link instanceof HTMLAnchorElement) || event.ctrlKey || event.metaKey || event.shiftKey) return;
  event.preventDefault();
  history.pushState(null, "", link.search || "/");
  scenario = new URLSearchParams(link.search);
  await draw("view");
  if ("inPlace" in link.dataset) return;
  scrollTo(0, 0);
  document.getElementById("summary")?.focus({ preventScroll: true });
}

document.addEventListener("input", onControl);
document.addEventListener("change", onControl);
document.addEventListener("click", onClick);
addEventListener("popstate", () => {
  const visited = new URLSearchParams(location.search);
  if (String(visited) === String(scenario)) return;
  scenario = visited;
  draw("view");
});
