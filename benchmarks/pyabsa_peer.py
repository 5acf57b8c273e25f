"""Runs in PyABSA's environment: its own trainer on BERT_SPC, held to one step for each line of input."""

import json
import os
import socket
import sys
from collections.abc import Iterable, Iterator
from pathlib import Path

import torch

encoder, spacy_model, threads = sys.argv[1:]
answers = os.fdopen(os.dup(1), "w")
os.dup2(os.open(os.devnull, os.O_WRONLY), 1)  # PyABSA prints a great deal


def refuse(*_: object, **__: object) -> None:
    raise OSError("no network in this benchmark")


class OnRequest:
    """Stands where the trainer's progress bar does."""

    def __init__(self, batches: Iterable[object], **_: object) -> None:
        self.batches = batches

    def __iter__(self) -> Iterator[object]:
        for batch in self.batches:
            print("done", file=answers, flush=True)
            input()
            yield batch

    def __getattr__(self, name: str) -> object:
        return lambda *_, **__: None


def main() -> None:
    socket.getaddrinfo = socket.socket.connect = refuse  # it looks for updates when imported
    from pyabsa import AspectPolarityClassification as apc
    from pyabsa.tasks.AspectPolarityClassification.instructor import apc_instructor

    torch.set_num_threads(int(threads))
    folder = Path("integrated_datasets/apc_datasets/999.bench")
    folder.mkdir(parents=True)
    lines = [line for item in json.loads(input()) for line in item]
    for split, own in {"train": lines, "test": lines[:300]}.items():
        (folder / f"bench.{split}.dat.apc").write_text("\n".join(own) + "\n")

    config = apc.APCConfigManager.get_apc_config_english()
    config.model, config.pretrained_bert, config.spacy_model = apc.APCModelList.BERT_SPC, encoder, spacy_model
    config.log_step = 10**6  # no evaluation between the timed steps
    apc_instructor.tqdm = OnRequest
    apc.APCTrainer(config=config, dataset=str(folder), checkpoint_save_mode=0, auto_device="cpu")


if __name__ == "__main__":
    main()
