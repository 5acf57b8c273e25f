// Each model's confusion matrix, and its scores for each class.

function drawConfusion(section, state, testSet) {
  return testSet.models.map((model) => {
    const tables = [confusionMatrix(testSet, model), classScores(testSet, model)];
    return panel(model.name, html("div", { class: "scroll" }, tables));
  });
}

function confusionMatrix(testSet, model) {
  const alwaysAnswers = model.confusion.every((counts) => counts.at(-1) === 0);
  const answers = alwaysAnswers ? testSet.classes : testSet.answers;
  const rows = testSet.classes.map((label, gold) => {
    const counts = model.confusion[gold];
    const total = counts.reduce((sum, count) => sum + count);
    const cells = answers.map((predicts, index) => {
      const link = itemsLink(testSet, { label, model: model.name, predicts }, counts[index].toFixed(1));
      return shadedCell(index === gold, total && counts[index] / total, link);
    });
    return [label, ...cells];
  });
  return tableOf(["Gold", ...answers], rows, { class: "matrix" });
}

function classScores(testSet, model) {
  const rows = testSet.classes.map((label, index) =>
    [label, ...model.class_scores[index].map((score) => html("td", {}, score))]);
  return tableOf(["Class", "Precision", "Recall", "F1"], rows);
}
