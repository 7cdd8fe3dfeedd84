"""Build the default models straight from the hub's weights. The results are those of the export through torch."""

from pathlib import Path

from tokenizers import Tokenizer, decoders, models, normalizers, pre_tokenizers, processors

from polar_stream.embedding.building import bert, hub
from polar_stream.embedding.building.files import describe, save_head


def words(name: str, precision: str, folder: Path) -> None:
    """The states that the MLM head multiplies by the word embeddings."""
    weights = bert.load_weights(name)

    def save(precision: str) -> None:
        graph = bert.Graph(name, weights, precision)
        transform = "cls.predictions.transform"
        states = graph.normalised(graph.gelu(graph.states(2)[-1], f"{transform}.dense"), transform)
        graph.save([graph.rows(states)], folder)

    # The fingerprint is of the weights of transformers' BertForMaskedLM, in the order of its names for them.
    used = {
        key if key.startswith("cls.") else f"bert.{key}": value
        for key, value in weights.items()
        if not key.startswith(("pooler.", "cls.seq_relationship."))
    }
    describe(used, _uncased_word_pieces(hub.download(name, "vocab.txt")), folder)
    save("fp32")
    save_head(weights[bert.WORD_EMBEDDINGS], weights["cls.predictions.bias"], folder)
    save(precision)


def meaning(name: str, precision: str, folder: Path) -> None:
    """The sentence embedding."""
    weights = bert.load_weights(name)
    graph = bert.Graph(name, weights, precision)
    pooled = graph.mean(graph.states(6)[-1])
    graph.save([graph.node("Div", pooled, graph.node("ReduceL2", pooled, axes=[-1]))], folder)
    describe(weights, bert.load_tokenizer(name), folder)


def _uncased_word_pieces(vocabulary: Path) -> Tokenizer:
    """BERT's tokenizer, for a model that comes with only its list of tokens."""
    tokenizer = Tokenizer(models.WordPiece.from_file(str(vocabulary), unk_token="[UNK]"))
    tokenizer.add_special_tokens(["[PAD]", "[UNK]", "[CLS]", "[SEP]", "[MASK]"])
    tokenizer.normalizer = normalizers.BertNormalizer(lowercase=True)
    tokenizer.pre_tokenizer = pre_tokenizers.BertPreTokenizer()
    framing = [(token, tokenizer.token_to_id(token)) for token in ("[CLS]", "[SEP]")]
    tokenizer.post_processor = processors.TemplateProcessing("[CLS] $A [SEP]", "[CLS] $A [SEP] $B:1 [SEP]:1", framing)
    tokenizer.decoder = decoders.WordPiece()
    return tokenizer
