"""Tiny encoders and a tiny parser in the real libraries' formats, made offline. Their weights are random."""

import json
from collections import Counter
from string import ascii_lowercase, digits, punctuation

import sentencepiece
import torch
import transformers
from tokenizers import ByteLevelBPETokenizer
from tokenizers.processors import TemplateProcessing

from tests.helpers import demo_examples

SHAPE = {"hidden_size": 32, "num_hidden_layers": 2, "num_attention_heads": 4, "intermediate_size": 64}
# At the usual scale attention is nearly uniform, which would hide faults in it.
SHAPE["initializer_range"] = 0.1


def sentences():
    return list(dict.fromkeys(example.text for example in demo_examples()))


def save_wordpiece(folder):
    counts = Counter(word for text in sentences() for word in text.lower().split())
    words = {word for word, count in counts.items() if count > 1} | {"touch", "##pad", "works", "really", "well"}
    letters = [prefix + letter for prefix in ("", "##") for letter in ascii_lowercase + digits + punctuation]
    vocabulary = ["[PAD]", "[UNK]", "[CLS]", "[SEP]", "[MASK]", *sorted({*words, *letters} - {"touchpad"})]
    transformers.BertTokenizer({piece: index for index, piece in enumerate(vocabulary)}).save_pretrained(folder)
    torch.manual_seed(0)
    return len(vocabulary)


def make_bert(folder):
    config = transformers.BertConfig(vocab_size=save_wordpiece(folder), **SHAPE)
    transformers.BertModel(config).save_pretrained(folder)


def make_distilbert(folder):
    config = transformers.DistilBertConfig(
        vocab_size=save_wordpiece(folder), dim=32, n_layers=2, n_heads=4, hidden_dim=64
    )
    transformers.DistilBertModel(config).save_pretrained(folder)


def byte_pairs():
    trained = ByteLevelBPETokenizer()
    special = ["<s>", "<pad>", "</s>", "<unk>", "<mask>"]
    trained.train_from_iterator(sentences(), vocab_size=700, special_tokens=special, show_progress=False)
    return trained


def make_modernbert(folder):
    """As ModernBERT is published: a bare tokenizer.json, for which `add_prefix_space` does nothing."""
    trained = byte_pairs()
    pieces = {"cls": "<s>", "sep": "</s>", "pad": "<pad>", "unk": "<unk>"}
    trained.post_processor = TemplateProcessing("<s> $A </s>", "<s> $A </s> $B </s>", [("<s>", 0), ("</s>", 2)])
    trained.save(str(folder / "tokenizer.json"))
    settings = {"tokenizer_class": "PreTrainedTokenizerFast"} | {f"{role}_token": pieces[role] for role in pieces}
    (folder / "tokenizer_config.json").write_text(json.dumps(settings))
    ids = {"pad_token_id": 1, "bos_token_id": 0, "cls_token_id": 0, "eos_token_id": 2, "sep_token_id": 2}
    torch.manual_seed(0)
    config = transformers.ModernBertConfig(vocab_size=700, local_attention=16, **ids, **SHAPE)
    transformers.ModernBertModel(config).save_pretrained(folder)


def make_roberta(folder):
    byte_pairs().save_model(str(folder))
    torch.manual_seed(0)
    config = transformers.RobertaConfig(vocab_size=700, max_position_embeddings=514, type_vocab_size=1, **SHAPE)
    transformers.RobertaModel(config, add_pooling_layer=False).save_pretrained(folder)


def make_deberta(folder):
    """As DeBERTa-v3 is published: a SentencePiece model and no tokenizer.json, and float16 weights in a .bin."""
    sentencepiece.SentencePieceTrainer.train(
        sentence_iterator=iter(sentences()),
        model_prefix=str(folder / "spm"),
        vocab_size=900,
        minloglevel=2,
        pad_id=0,
        bos_id=1,
        eos_id=2,
        unk_id=3,
        pad_piece="[PAD]",
        bos_piece="[CLS]",
        eos_piece="[SEP]",
        unk_piece="[UNK]",
    )
    (folder / "tokenizer_config.json").write_text('{"do_lower_case": false, "vocab_type": "spm"}')
    config = transformers.DebertaV2Config(
        vocab_size=1000,
        relative_attention=True,
        position_buckets=256,
        norm_rel_ebd="layer_norm",
        share_att_key=True,
        pos_att_type="p2c|c2p",
        position_biased_input=False,
        type_vocab_size=0,
        **SHAPE,
    )
    config.save_pretrained(folder)
    torch.manual_seed(0)
    weights = transformers.DebertaV2Model(config).state_dict()
    torch.save({f"deberta.{name}": tensor.half() for name, tensor in weights.items()}, folder / "pytorch_model.bin")


def make_vectors(file, width=24):
    words = sorted({word.lower() for text in sentences() for word in text.split()})
    table = torch.randn(len(words), width, generator=torch.Generator().manual_seed(0)).tolist()
    lines = (" ".join([word, *(f"{value:.4f}" for value in row)]) for word, row in zip(words, table, strict=True))
    file.write_text("\n".join(lines) + "\n")


ENCODERS = {
    "bert": make_bert,
    "roberta": make_roberta,
    "deberta": make_deberta,
    "distilbert": make_distilbert,
    "modernbert": make_modernbert,
}


def make_stanza(folder):
    """A tagger and a parser after two updates: their trees are valid, and mean nothing."""
    from stanza.models import parser, tagger

    blocks = []
    for example in demo_examples(14):
        columns = enumerate(zip(example.words, example.parse.tags, example.parse.heads, strict=True), 1)
        blocks += [
            f"{index}\t{word}\t{word}\t{'NOUN' if tag == 'NN' else 'X'}\t{tag}\t{'Number=Sing' if tag == 'NN' else '_'}"
            f"\t{head}\t{'dep' if head else 'root'}\t_\t_"
            for index, (word, tag, head) in columns
        ] + [""]
    treebank = folder / "tiny.conllu"
    treebank.write_text("\n".join(blocks) + "\n")
    options = (
        "--lang en --shorthand en_tiny --no_pretrain --no_char --hidden_dim 16 --deep_biaff_hidden_dim 16 "
        "--word_emb_dim 8 --tag_emb_dim 8 --num_layers 1 --max_steps 2 --eval_interval 1 --save_name tiny.pt --cpu"
    )
    common = [*options.split(), "--train_file", str(treebank), "--eval_file", str(treebank)]
    tagger.main([*common, "--save_dir", str(folder / "en/pos")])
    parser.main([*common, "--save_dir", str(folder / "en/depparse"), "--no_checkpoint"])
    default = {"tokenize": "tiny", "mwt": "tiny", "pos": "tiny", "lemma": "identity", "depparse": "tiny"}
    index = {processor: {package: {}} for processor, package in default.items()}
    (folder / "resources.json").write_text(
        json.dumps({"en": {"lang_name": "English", **index, "packages": {"default": default}}})
    )
