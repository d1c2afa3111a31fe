// Conveniences: local times, copying, filtering as one types, a warning. No page needs them.

/** Writes dates as the server does, with the year first. */
const dates = new Intl.DateTimeFormat("sv", { dateStyle: "short", timeStyle: "medium" });
const zones = new Intl.DateTimeFormat("en", { timeZoneName: "short" });

for (const time of document.querySelectorAll("time")) {
  const at = new Date(time.dateTime);
  const zone = zones.formatToParts(at).find((part) => part.type === "timeZoneName");
  time.title = time.textContent;
  time.textContent = `${dates.format(at)} ${zone?.value}`;
}

// A search that has no times yet takes them in the zone in which they are shown.
for (const zone of document.querySelectorAll("input[data-local-zone]")) {
  const offsets = new Intl.DateTimeFormat("en", { timeZoneName: "longOffset" });
  zone.setAttribute("value", offsets.format().split("GMT")[1] || "UTC");
}

for (const text of isSecureContext ? document.querySelectorAll("pre.copy") : []) {
  const button = document.createElement("button");
  Object.assign(button, { type: "button", className: "small copier", textContent: "Copy" });
  button.addEventListener("click", async () => {
    await navigator.clipboard.writeText(text.textContent);
    button.textContent = "Copied";
  });
  text.after(button);
}

// Only where all the rows are on the page. Elsewhere the server is asked.
for (const list of document.querySelectorAll(".list[data-whole]")) {
  const field = /** @type {HTMLInputElement | null} */ (list.querySelector("[type=search]"));
  const rows = [...list.querySelectorAll("tbody tr")];
  field?.addEventListener("input", () => {
    const words = field.value.toLowerCase().split(/\s+/);
    const shown = rows.filter((row) => {
      const text = row.textContent.toLowerCase();
      return !row.toggleAttribute("hidden", !words.every((word) => text.includes(word)));
    });
    list.querySelector(".position")?.replaceChildren(`${shown.length} of ${rows.length} match`);
  });
}

// Boxes count only once their form is sent, and turning the page or filtering does not send it.
const boxes = /** @type {NodeListOf<HTMLInputElement>} */ (document.querySelectorAll("td [form]"));
let isSent = false;
addEventListener("submit", (event) => {
  isSent = [...boxes].some((box) => box.form === event.target);
});
addEventListener("beforeunload", (event) => {
  if (!isSent && [...boxes].some((box) => box.checked !== box.defaultChecked)) {
    event.preventDefault();
  }
});
