// The page works without this: it only opens what a link, the button or printing needs.
const runs = [...document.querySelectorAll(".run")];

function reveal(hash) {
  const target = document.getElementById(hash.slice(1));
  const run = target?.closest(".run");
  if (!run) return;
  run.open = true;
  run.querySelector("summary").focus({ preventScroll: true });
  if (target.matches("mark")) target.scrollIntoView({ block: "center" });
  else run.scrollIntoView();
}

document.addEventListener("click", (event) => {
  const link = event.target.closest("a[href^='#run-']");
  // After the browser's own jump, which moves the focus.
  if (link) setTimeout(reveal, 0, link.hash);
});
for (const event of ["load", "hashchange"]) addEventListener(event, () => reveal(location.hash));

const toggle = document.getElementById("toggle");
let allOpen = false;
toggle.hidden = false;
toggle.addEventListener("click", () => {
  allOpen = !allOpen;
  for (const run of runs) run.open = allOpen;
  [toggle.textContent, toggle.dataset.other] = [toggle.dataset.other, toggle.textContent];
});

addEventListener("beforeprint", () => document.querySelector(".origins")?.setAttribute("open", ""));
