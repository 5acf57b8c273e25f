"""The GloVe family's encoder. Shapes: B items, N words, T words of the whole batch, D width."""

import torch
from torch import Tensor, nn
from torch.nn.utils.rnn import pack_padded_sequence, pad_packed_sequence

from absa_bench.nn.batch import Batch
from absa_bench.nn.encoder import Encoding
from absa_bench.nn.layers import look_up
from absa_bench.nn.rows import Rows
from absa_bench.spec import Config

TAG_WIDTH = 30


class WordEncoder(nn.Module):
    """Frozen word vectors, part-of-speech and position embeddings, and a BiLSTM unless `lstm_width` is 0.

    A word's position is its offset from the aspect: 0 inside it, and at most `farthest` either way.
    """

    def __init__(
        self,
        config: Config,
        *,
        lstm_width: int = 50,  # of each direction
        position_width: int = 30,
        signed: bool = True,
        farthest: int | None = None,
        input_dropout: float = 0.7,
        lstm_dropout: float = 0.1,
    ) -> None:
        super().__init__()
        assert config.encoder
        self.signed, self.farthest = signed, farthest or config.max_length
        self.tags = nn.Embedding(len(config.tags), TAG_WIDTH)
        self.positions = nn.Embedding((1 + signed) * self.farthest + 1, position_width)
        self.input_drop, self.lstm_drop = nn.Dropout(input_dropout), nn.Dropout(lstm_dropout)
        inputs = config.encoder.width + TAG_WIDTH + position_width
        self.lstm = nn.LSTM(inputs, lstm_width, bidirectional=True) if lstm_width else None
        self.width = 2 * lstm_width or inputs

    def forward(self, batch: Batch) -> Tensor:
        """(B, N, D) a state for each word; zero on padding."""
        return batch.sentence.pad(self.encode(batch).tokens)

    def encode(self, batch: Batch) -> Encoding:
        rows = batch.sentence
        offsets = rows.pack(batch.offsets).clamp(-self.farthest, self.farthest)
        tags = self.tags(rows.pack(batch.tags.gather(1, batch.word_index)))
        positions = self.positions(offsets + self.farthest if self.signed else offsets.abs())
        states = self.input_drop(torch.cat([rows.pack(batch.vectors), tags, positions], dim=-1))
        if self.lstm:
            read = _read_padded if batch.padded else _read_packed
            states = self.lstm_drop(read(self.lstm, states, rows))
        return Encoding(states, rows.pad(states)[:, 0])


def _read_packed(lstm: nn.LSTM, states: Tensor, rows: Rows) -> Tensor:
    """(T, D) -> (T, D′). The backward direction never reads padding."""
    sequences = pack_padded_sequence(rows.pad(states), rows.lengths, batch_first=True, enforce_sorted=False)
    return rows.pack(pad_packed_sequence(lstm(sequences)[0], batch_first=True)[0])


def _read_padded(lstm: nn.LSTM, states: Tensor, rows: Rows) -> Tensor:
    """The same without torch's packing, which waits for the GPU.

    The backward direction reads a second copy of each sentence, moved to the end of its row.
    """
    count, width = rows.shape
    places = rows.index.view(count, width)
    starts, lengths = places[:, :1], rows.mask.sum(1, keepdim=True)
    at_end = look_up(states, starts + (places + lengths) % width)
    both = torch.cat([states.view(count, width, -1), at_end])
    read = lstm(both.transpose(0, 1))[0].transpose(0, 1)
    forwards, backwards = read[:count, :, : lstm.hidden_size], read[count:, :, lstm.hidden_size :]
    moved_back = look_up(rows.pack(backwards), starts + (places - lengths) % width)
    return rows.pack(torch.cat([forwards, moved_back], dim=-1))
