// Opens every fold, and gives the first few places where text overlaps or cannot be read whole.
(() => {
  for (const fold of document.querySelectorAll("details")) {
    fold.removeAttribute("name");
    fold.open = true;
  }
  const page = document.documentElement;
  const faults = page.scrollWidth > page.clientWidth ? ["the page is wider than the window"] : [];

  // Each line of text, with the box that it scrolls in, if it does.
  const lines = [];
  const walker = document.createTreeWalker(document.body, NodeFilter.SHOW_TEXT);
  while (walker.nextNode()) {
    const node = walker.currentNode;
    const text = node.data.trim().slice(0, 40);
    if (!text || !node.parentElement.checkVisibility()) continue;
    const points = parseFloat(getComputedStyle(node.parentElement).fontSize) * 0.75;
    if (matchMedia("print").matches && points < 8) faults.push(`"${text}" is under 8 pt`);
    let scroller = null;
    const limits = [];
    for (let part = node.parentElement; part !== page && !scroller; part = part.parentElement) {
      const overflow = getComputedStyle(part).overflowX;
      if (overflow === "auto") scroller = part;
      else if (overflow !== "visible" || part.matches("td, th")) limits.push(part.getBoundingClientRect());
    }
    if (!scroller) limits.push({ left: 0, right: page.clientWidth });
    const range = document.createRange();
    range.selectNodeContents(node);
    for (const box of range.getClientRects()) {
      if (box.width < 1) continue;
      // A space at the end of a wrapped line may hang out.
      const slack = getComputedStyle(node.parentElement).whiteSpace === "pre-wrap" ? 10 : 1;
      if (limits.some((limit) => box.left < limit.left - 1 || box.right > limit.right + slack)) {
        faults.push(`"${text}" is cut off`);
      }
      lines.push({ text, box, scroller });
    }
  }

  // Wherever a wide table comes to rest, each of its cells is in full view or out of it.
  for (const scroller of document.querySelectorAll(".scroll")) {
    if (scroller.scrollWidth <= scroller.clientWidth + 1) continue;
    const hint = scroller.parentElement.querySelector(".sideways");
    if (!hint?.checkVisibility()) faults.push("a table does not say that it scrolls");
    for (const left of [0, 37, 130, 1e4]) {
      scroller.scrollTo({ left });
      const [names, ...columns] = [...scroller.querySelector("tr").cells].map((it) => it.getBoundingClientRect());
      const edges = [names.right, scroller.getBoundingClientRect().left + scroller.clientWidth];
      const straddles = (box) => edges.some((edge) => box.left < edge - 2 && box.right > edge + 2);
      if (columns.some(straddles)) faults.push(`a column is half hidden at ${left}`);
    }
    scroller.scrollTo({ left: 0 });
  }

  // The boxes of neighbouring lines touch where their letters do not, so only their middles count.
  const top = ({ box }) => box.top + box.height / 5;
  const bottom = ({ box }) => box.bottom - box.height / 5;
  const isScrolledAway = ({ box, scroller }) => scroller && box.bottom > scroller.getBoundingClientRect().bottom;
  lines.sort((a, b) => top(a) - top(b));
  lines.forEach((line, place) => {
    for (let next = place + 1; next < lines.length && top(lines[next]) < bottom(line); next++) {
      const other = lines[next];
      if (line.scroller !== other.scroller && (isScrolledAway(line) || isScrolledAway(other))) continue;
      const shared = Math.min(line.box.right, other.box.right) - Math.max(line.box.left, other.box.left);
      if (shared > 1) faults.push(`"${line.text}" overlaps "${other.text}"`);
    }
  });
  return faults.slice(0, 8);
})();
