// Filters and pages the cards of each viewer. A menu named x keeps the cards whose data-x it shows.
for (const viewer of document.querySelectorAll(".tc-viewer:not([data-live])")) {
  viewer.dataset.live = "";
  const size = Number(viewer.dataset.size);
  const cards = [...viewer.querySelectorAll(".tc-card")];
  const menus = [...viewer.querySelectorAll("select")];
  const [back, next] = viewer.querySelectorAll("button");
  let start = 0;

  const show = () => {
    const kept = cards.filter((card) =>
      menus.every((menu) => !menu.value || card.dataset[menu.name] === menu.value),
    );
    const page = kept.slice(start, start + size);
    for (const card of cards) card.hidden = !page.includes(card);
    back.disabled = start === 0;
    next.disabled = start + size >= kept.length;
    viewer.querySelector("output").textContent = kept.length
      ? `${start + 1} to ${start + page.length} of ${kept.length}`
      : "None match";
  };
  back.onclick = () => ((start -= size), show());
  next.onclick = () => ((start += size), show());
  for (const menu of menus) menu.onchange = () => ((start = 0), show());
  viewer.querySelector(".tc-controls").hidden = false;
  show();
}
