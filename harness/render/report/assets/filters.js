// Which items the address asks for. An item is its index in the test set's lists.

function searchedText(testSet, item) {
  return `${testSet.ids[item]}\n${testSet.texts?.[item].join("") ?? ""}`.toLowerCase();
}

function named(list, name) {
  return list.find((each) => each.name === name);
}

// How many seeds give that answer. With no model named, of all the models together.
function votesFor(testSet, state, item) {
  const answer = testSet.answers.indexOf(state.predicts);
  const models = state.model ? [named(testSet.models, state.model)] : testSet.models;
  return models.flatMap((model) => model.votes).filter((seed) => seed[item] === answer).length;
}

function filterItems(testSet, state) {
  const tests = {
    label: (item) => testSet.classes[testSet.gold[item]] === state.label,
    text: (item) => searchedText(testSet, item).includes(state.text.toLowerCase()),
    right: (item) => named(testSet.models, state.right).right[item],
    wrong: (item) => !named(testSet.models, state.wrong).right[item],
    predicts: (item) => votesFor(testSet, state, item) > 0,
    source: (item) => testSet.sources[item] === state.source,
  };
  const asked = Object.keys(tests).filter((name) => state[name]);
  return named(testSet.slices, state.slice ?? "all").items.filter((item) => asked.every((name) => tests[name](item)));
}
