"""A language model that is asked for the sentiment in words."""

import json
from dataclasses import dataclass, field, replace
from pathlib import Path
from time import perf_counter
from typing import cast

from absa_bench.baselines.prompted.asking import Asker
from absa_bench.baselines.prompted.config import PromptedConfig
from absa_bench.baselines.prompted.local import LocalModel, check_can_answer
from absa_bench.baselines.prompted.prompts import Template, draw_shots, fill, find_template
from absa_bench.baselines.prompted.server import AT_A_TIME, Server, check_endpoint
from absa_bench.encoders.pretrained import Pretrained, find_pretrained
from absa_bench.errors import BenchError
from absa_bench.hashing import digest
from absa_bench.spec import HIDDEN, EncoderFiles, SystemConfig
from absa_bench.store import Record
from absa_bench.systems import Context, Located, Outcome, Sizes, Slot, System, Task, ready_made

PROMPT_FILE = "prompt.json"  # all that a run keeps as its weights
SERVER_SECONDS = 2  # for a reply; a guess


@dataclass
class Prompted(System):
    template: Template = field(default_factory=lambda: Template("", ""))  # until it is located
    pretrained: Pretrained | None = None
    endpoint: str | None = field(default=None, repr=False)
    config_class = PromptedConfig

    def locate(self, config: SystemConfig) -> Located:
        config = cast(PromptedConfig, config)
        template = find_template(config.prompt)
        if config.shots and len(template.steps) > 1:
            raise BenchError(f"shots need a prompt of one step, and {config.prompt} has {len(template.steps)}.")
        if config.endpoint is not None:
            check_endpoint(config.endpoint)
            stored = config.model_copy(update={"prompt": template.name, "endpoint": HIDDEN})
            return Located(Prompted(template, endpoint=config.endpoint), stored)
        pretrained, download = find_pretrained(config.llm)
        stored = config.model_copy(update={"prompt": template.name, "llm": pretrained.name})
        return Located(Prompted(template, pretrained), stored, download)

    def served_at(self, endpoint: str) -> System:
        return replace(self, endpoint=endpoint)

    def identity(self, config: SystemConfig) -> dict[str, str]:
        of_model = {"revision": self.pretrained.revision} if self.pretrained else {}
        return {"template": digest(self.template.text), **of_model}

    def runs_once(self, config: SystemConfig) -> bool:
        return self.endpoint is None and not cast(PromptedConfig, config).shots

    def requests_per_item(self) -> int:
        return len(self.template.steps) if self.endpoint else 0

    def seconds(self, config: SystemConfig, sizes: Sizes, slot: Slot) -> float:
        if self.pretrained is None:
            return sizes.predicted * self.requests_per_item() * SERVER_SECONDS / AT_A_TIME
        texts = len(self.template.steps) ** 2 + cast(PromptedConfig, config).shots  # later steps quote the earlier
        return texts * ready_made.seconds_to_read(self.pretrained, sizes, slot)

    def memory(self, config: SystemConfig) -> int:
        return ready_made.memory_for(self.pretrained)

    def try_out(self, config: SystemConfig, classes: int) -> None:
        if self.pretrained:
            check_can_answer(self.pretrained)
        else:
            Server(str(self.endpoint), cast(PromptedConfig, config), seed=0).check_alive()

    def run(self, task: Task, context: Context) -> Outcome:
        config = PromptedConfig(**task.settings)
        shots = draw_shots(task.splits["train"], config.shots, task.seed)
        examples = [(fill(self.template.text, shot, task.classes), shot.label) for shot in shots]
        model: LocalModel | Server
        if self.pretrained:
            model = LocalModel(self.pretrained, config, context.slot)
        else:
            model = Server(str(self.endpoint), config, task.seed)
        asker, started = Asker(model, self.template, examples, task.classes, context), perf_counter()
        predictions = asker.predict(ready_made.items_to_predict(task))
        seconds = perf_counter() - started
        kept = json.dumps({"template": self.template.text, "examples": examples}, indent=1).encode()
        return Outcome(
            predictions=ready_made.by_rule_and_split(predictions, task),
            seconds=seconds,
            items_per_second=asker.n_asked / len(self.template.steps) / seconds or None,  # cached ones take no time
            weights={PROMPT_FILE: kept} if task.keep_weights else {},
            **model.facts,
        )

    def load(self, record: Record, encoder: EncoderFiles | None, folder: Path) -> Asker:
        config = PromptedConfig(**record.settings)
        try:
            kept = json.loads((folder / PROMPT_FILE).read_bytes())
            template, examples = Template(config.prompt, kept["template"]), kept["examples"]
        except (OSError, ValueError, KeyError, TypeError) as error:
            raise BenchError(f"{folder / PROMPT_FILE} is damaged: {error}. Delete its folder and run again.") from error
        model: LocalModel | Server
        if config.endpoint is None:
            pretrained = ready_made.fetched_again(config.llm, record.system_identity["revision"])
            model = LocalModel(pretrained, config, ready_made.best_slot())
        elif self.endpoint:
            model = Server(self.endpoint, config, record.seed)
            model.check_alive()
        else:
            raise BenchError(f"{config.llm} was asked on a server, whose address no run stores. Give --endpoint.")
        return Asker(model, template, examples, record.classes, Context())
