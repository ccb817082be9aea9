// Each <select> hides the figures whose data attribute of the same name lacks the chosen value.
const selects = [...document.querySelectorAll("select")];
const figures = [...document.querySelectorAll("figure[data-class]")];

function isChosen(figure) {
  return selects.every(({ id, value }) => !value || figure.dataset[id].split(" ").includes(value));
}

function filter() {
  for (const figure of figures) figure.hidden = !isChosen(figure);
  document.getElementById("showing").textContent = figures.filter(isChosen).length;
}

for (const select of selects) select.onchange = filter;
