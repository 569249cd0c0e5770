// The page works without this: it only opens what a link, the button or printing needs.
const runs = [...document.querySelectorAll(".run")];

function reveal(hash, value) {
  const run = runs.find((candidate) => `#${candidate.id}` === hash);
  if (!run) return;
  run.open = true;
  run.scrollIntoView();
  run.querySelector("summary").focus({ preventScroll: true });
  const marks = [...run.querySelectorAll("mark")];
  const mark = marks.find((candidate) => Math.abs(candidate.textContent - value) < 0.006) ?? marks[0];
  if (mark) mark.parentElement.scrollTop = mark.offsetTop - 120;
}

document.addEventListener("click", (event) => {
  const link = event.target.closest("a[href^='#run-']");
  // After the browser's own jump, which moves the focus.
  if (link) setTimeout(reveal, 0, link.hash, link.dataset.value);
});
addEventListener("load", () => reveal(location.hash));

const toggle = document.getElementById("toggle");
toggle.hidden = false;
toggle.addEventListener("click", () => {
  const opening = toggle.textContent === "Open all";
  for (const run of runs) run.open = opening;
  toggle.textContent = opening ? "Close all" : "Open all";
});

addEventListener("beforeprint", () => document.querySelector(".origins")?.setAttribute("open", ""));
