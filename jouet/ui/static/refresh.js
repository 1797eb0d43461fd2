// Replaces each region that has `data-refresh` with the same region of the page that it names.

async function refresh(region) {
  const status = region.querySelector(".refreshing");
  try {
    const response = await fetch(region.dataset.refresh);
    const page = new DOMParser().parseFromString(await response.text(), "text/html");
    const fresh = page.getElementById(region.id);
    if (fresh) swap(region, fresh);
    else status.replaceWith(page.querySelector("[role=alert]") ?? unanswered());
  } catch {
    status.replaceWith(unanswered());
  }
}

// What the reader has opened, ticked or focused meanwhile stays so.
function swap(region, fresh) {
  const twin = (old) =>
    [...fresh.querySelectorAll(old.localName)].find((other) => identity(other) === identity(old));
  for (const details of region.querySelectorAll("details[open]")) {
    twin(details)?.setAttribute("open", "");
  }
  for (const box of region.querySelectorAll("input[type=checkbox]")) {
    if (box.checked !== box.defaultChecked) twin(box)?.toggleAttribute("checked", box.checked);
  }
  const focused = region.contains(document.activeElement) && twin(document.activeElement);
  region.replaceWith(fresh);
  if (focused) focused.focus({ preventScroll: true });
}

function identity(element) {
  const names = ["id", "href", "name", "value", "aria-label"];
  return names.map((name) => element.getAttribute(name) ?? "").join("\n").trim() || element.textContent;
}

function unanswered() {
  const notice = document.createElement("p");
  notice.className = "flash warn";
  notice.role = "alert";
  notice.textContent = "This could not be refreshed. Is jouet ui still running?";
  return notice;
}

document.querySelectorAll("[data-refresh]").forEach(refresh);
