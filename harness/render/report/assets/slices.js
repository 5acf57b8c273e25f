// Scores by slice: a row for each slice, and a column for each model.

const FULL_SHADE = 10; // points from the mean of the row

function drawSlices(section, state, testSet) {
  const metrics = testSet.metrics;
  const metric = choose(section, state, "metric", metrics.map((each) => each.name), metrics.map((each) => each.title));
  const headings = ["Slice", "Items", ...testSet.models.map((model) => model.name)];
  const rows = testSet.slices.flatMap((slice) => {
    const scores = testSet.models.map((model) =>
      model.scores.find((score) => score.slice === slice.name && score.metric === metric));
    return scores.every(Boolean) ? [sliceRow(testSet, slice, scores)] : [];
  });
  return [tableOf(headings.map((heading) => html("button", {}, heading)), rows, { "data-sort": "sort" })];
}

function sliceRow(testSet, slice, scores) {
  const middle = scores.reduce((sum, score) => sum + score.mean, 0) / scores.length;
  const cells = scores.map(({ metric, mean, text }, index) => {
    const link = itemsLink(testSet, { slice: slice.name, wrong: testSet.models[index].name }, text);
    const isBetter = metric === "same_label" ? mean < middle : mean > middle;
    return shadedCell(isBetter, Math.abs(mean - middle) / FULL_SHADE, link);
  });
  return [itemsLink(testSet, { slice: slice.name }, slice.name), html("td", {}, `${slice.items.length}`), ...cells];
}
