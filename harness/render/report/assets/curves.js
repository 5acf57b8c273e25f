// Learning curves: a panel for each model, all on one scale of accuracy.

const CHART = { width: 360, height: 220, left: 30, right: 350, top: 10, bottom: 182 };

function drawCurves(section, state, testSet) {
  const scores = testSet.models.flatMap((model) => model.curves).flatMap((curve) => [...curve.dev, ...curve.test]);
  const lowest = scores.reduce((a, b) => Math.min(a, b), 100);
  const highest = scores.reduce((a, b) => Math.max(a, b), 0);
  const levels = ticks(lowest, Math.max(highest, lowest + 1));
  return testSet.models.map((model) => {
    const none = html("p", { class: "note" }, "It was not trained here, so it has no curve.");
    return panel(model.name, model.curves.length ? chart(model, levels) : none);
  });
}

// Round numbers that span the range.
function ticks(low, high) {
  const power = 10 ** Math.floor(Math.log10((high - low) / 5));
  const step = power * [1, 2, 5, 10].find((factor) => (high - low) / (power * factor) <= 6);
  const [first, last] = [Math.floor(low / step), Math.ceil(high / step)];
  return Array.from({ length: last - first + 1 }, (_, index) => Number(((first + index) * step).toPrecision(6)));
}

function scale(range, from, to) {
  return (value) => from + ((to - from) * (value - range[0])) / (range.at(-1) - range[0]);
}

function chart(model, levels) {
  const { width, height, left, right, top, bottom } = CHART;
  const epochs = ticks(0, Math.max(1, ...model.curves.map((curve) => curve.epochs.at(-1))));
  const [x, y] = [scale(epochs, left, right), scale(levels, bottom, top)];
  const line = (curve, split) => {
    const points = curve[split].map((score, index) => `${x(curve.epochs[index])},${y(score)}`).join(" ");
    return svg("polyline", { class: split, points }, svg("title", {}, `Seed ${curve.seed}, ${split}`));
  };
  const dot = ({ seed, epochs, test, chosen }) => {
    const title = svg("title", {}, `Seed ${seed}: ${test[chosen]} at epoch ${epochs[chosen]}`);
    return svg("circle", { cx: x(epochs[chosen]), cy: y(test[chosen]), r: 3 }, title);
  };
  return svg(
    "svg",
    { viewBox: `0 0 ${width} ${height}`, role: "img", "aria-label": `Accuracy of ${model.name} by epoch` },
    levels.map((level) => svg("line", { x1: left, x2: right, y1: y(level), y2: y(level) })),
    levels.map((level) => svg("text", { x: left / 2, y: y(level) + 4 }, `${level}`)),
    epochs.map((epoch) => svg("text", { x: x(epoch), y: bottom + 17 }, `${epoch}`)),
    svg("text", { x: (left + right) / 2, y: height - 4 }, "Epoch"),
    model.curves.flatMap((curve) => [line(curve, "dev"), line(curve, "test")]),
    model.curves.map(dot),
  );
}
