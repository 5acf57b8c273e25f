"""The yardstick: a plain transformers loop, padded to 85, with default AdamW. In float32, or in bf16 on a GPU.

As a script it trains seeds in turn on Laptop14, scoring dev and test after each epoch, as `run` does.
"""

import argparse
from collections.abc import Sequence
from typing import Any

import torch
import transformers

from absa_bench.data.item import Item, Splits
from absa_bench.data.splits import hold_out_dev, load_splits
from absa_bench.encoders import find_encoder
from absa_bench.registry import find_target
from absa_bench.spec import CLASSES, DEV_FRACTION, EncoderFiles

LENGTH, BATCH = 85, 16
CPU = torch.device("cpu")


def laptop14() -> Splits:
    return hold_out_dev(load_splits(find_target("main/laptop14")[1][0]), DEV_FRACTION)


def fetched(encoder: str) -> EncoderFiles:
    transformers.logging.set_verbosity_error()
    transformers.logging.disable_progress_bar()
    checkpoint, download = find_encoder(encoder)
    if download:
        download.fetch()
    return checkpoint


class PlainLoop:
    def __init__(self, checkpoint: EncoderFiles, splits: Splits, device: torch.device = CPU) -> None:
        self.device = device
        self.tokenizer = transformers.AutoTokenizer.from_pretrained(checkpoint.folder)
        self.model = transformers.AutoModelForSequenceClassification.from_pretrained(
            checkpoint.folder, num_labels=len(CLASSES), dtype=torch.float32, use_kernels=False
        )
        self.model.to(device).train()
        self.optimizer = torch.optim.AdamW(self.model.parameters(), lr=3e-5)
        self.inputs = {split: self.encode(examples) for split, examples in splits.items()}

    def encode(self, examples: list[Item]) -> dict[str, torch.Tensor]:
        pairs = [(example.text, example.aspect) for example in examples]
        inputs = self.tokenizer(pairs, padding="max_length", truncation=True, max_length=LENGTH, return_tensors="pt")
        return {**inputs, "labels": torch.tensor([CLASSES.index(example.label) for example in examples])}

    def forward(self, split: str, chosen: Sequence[int]) -> Any:
        with torch.autocast(self.device.type, torch.bfloat16, enabled=self.device != CPU):
            return self.model(**{name: rows[chosen].to(self.device) for name, rows in self.inputs[split].items()})

    def step(self, chosen: Sequence[int]) -> None:
        self.forward("train", chosen).loss.backward()
        self.optimizer.step()
        self.optimizer.zero_grad()

    @torch.no_grad()
    def accuracy(self, split: str) -> float:
        inputs, right = self.inputs[split], 0
        self.model.eval()
        for chosen in torch.arange(len(inputs["labels"])).split(BATCH):
            logits = self.forward(split, chosen.tolist()).logits.cpu()
            right += int((logits.argmax(1) == inputs["labels"][chosen]).sum())
        self.model.train()
        return 100 * right / len(inputs["labels"])


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--encoder", default="minilm")
    parser.add_argument("--seeds", type=int, default=4)
    parser.add_argument("--epochs", type=int, default=5)
    options = parser.parse_args()
    checkpoint, splits = fetched(options.encoder), laptop14()
    for seed in range(1, options.seeds + 1):
        torch.manual_seed(seed)
        loop = PlainLoop(checkpoint, splits)
        for epoch in range(1, options.epochs + 1):
            for chosen in torch.randperm(len(splits["train"])).split(BATCH):
                loop.step(chosen.tolist())
            print(f"seed {seed}, epoch {epoch}: dev {loop.accuracy('dev'):.2f}, test {loop.accuracy('test'):.2f}")


if __name__ == "__main__":
    main()
