// Filters and pages the cards of each viewer. A card lists, for each menu, the options that it has.
for (const viewer of document.querySelectorAll(".tc-viewer[data-size]:not([data-live])")) {
  viewer.dataset.live = "";
  const size = Number(viewer.dataset.size);
  const cards = JSON.parse(viewer.querySelector(":scope > script").textContent);
  const [controls, onView] = viewer.children;
  const menus = [...controls.querySelectorAll("select")];
  const [back, next] = controls.querySelectorAll("button");
  let start = 0;
  let latest;

  const markup = ([text]) => {
    if (text.startsWith("<")) return text;
    const bytes = new Blob([Uint8Array.from(atob(text), (byte) => byte.charCodeAt(0))]);
    return new Response(bytes.stream().pipeThrough(new DecompressionStream("deflate"))).text();
  };
  const show = async () => {
    const kept = cards.filter(([, options]) =>
      menus.every((menu, at) => !menu.value || options[at].includes(Number(menu.value))),
    );
    const page = (latest = kept.slice(start, start + size));
    // A button that is really disabled would drop the keyboard's focus.
    back.ariaDisabled = start === 0;
    next.ariaDisabled = start + size >= kept.length;
    controls.querySelector("output").textContent = kept.length
      ? `${start + 1} to ${start + page.length} of ${kept.length}`
      : "None match";
    const drawn = await Promise.all(page.map(markup));
    if (page === latest) onView.innerHTML = drawn.join("");
  };
  const turn = (button, by) => button.ariaDisabled === "false" && ((start += by), show());
  back.onclick = () => turn(back, -size);
  next.onclick = () => turn(next, size);
  for (const menu of menus) menu.onchange = () => ((start = 0), show());
  controls.style.display = "";
  show();
}
