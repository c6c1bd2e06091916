"""Train the projects that Annif's ensemble averages. Runs in Annif's environment."""

import configparser
import contextlib
import functools
import re
from collections.abc import Callable
from pathlib import Path

import numpy as np
import simplemma
from annif.analyzer import register_analyzer
from annif.analyzer.analyzer import Analyzer
from annif.corpus import Document, DocumentList, SubjectSet
from annif.exception import OperationFailedException
from annif.registry import AnnifRegistry
from annif.vocab import VocabFileTSV
from nltk.stem.snowball import SnowballStemmer
from nltk.tokenize.punkt import PunktSentenceTokenizer
from scipy.sparse import csr_matrix

from benchmarks.zeroed_memory import zeroed_memory

# Bonsai is set as in the National Library of Finland's published projects. The order is that of the weights.
SOURCES = {
    "omikuji": {"cluster_balanced": False, "cluster_k": 100, "max_depth": 3, "ngram": 2, "min_df": 2},
    "mllm": {},
    "fasttext": {"dim": 100, "lr": 0.5, "epoch": 30, "loss": "hs", "minCount": 2, "chunksize": 24},
    "tfidf": {},
}
_NORMAL_FORMS = {"en": SnowballStemmer("english").stem, "fi": functools.partial(simplemma.lemmatize, lang="fi")}
_registries = []  # Annif files a registry's projects under its id(), so a later one must not reuse an address


class OfflineAnalyzer(Analyzer):
    """Stems or lemmas, as from Annif's `snowball` and `simplemma`, without their download of NLTK's sentence model."""

    name = "offline"
    token_min_length = 2

    def __init__(self, language: str) -> None:
        self.language = language

    def tokenize_sentences(self, text: str) -> list[str]:
        return PunktSentenceTokenizer().tokenize(text)

    def tokenize_words(self, text: str, filter: bool = True) -> list[str]:
        words = re.findall(r"[^\W_]+", text)
        return [_normal_form(word, self.language) for word in words if not filter or self.is_valid_token(word)]


@functools.cache
def _normal_form(word: str, language: str) -> str:
    return _NORMAL_FORMS[language](word)


def trained_sources(
    texts: list[str], y: csr_matrix, topics: np.ndarray, language: str, scratch: Path
) -> Callable[[list[str]], np.ndarray]:
    """A function from texts to each project's suggestions: documents x topics x `SOURCES`."""
    register_analyzer(OfflineAnalyzer)
    shared = {"language": language, "analyzer": f"offline({language})", "vocab": "topics"}
    configuration = configparser.ConfigParser()
    configuration.optionxform = str
    configuration.read_dict({name: {"backend": name} | shared | options for name, options in SOURCES.items()})
    with (scratch / "projects.cfg").open("w") as file:
        configuration.write(file)
    registry = AnnifRegistry(str(scratch / "projects.cfg"), str(scratch), init_projects=False)
    _registries.append(registry)

    vocabulary = scratch / "topics.tsv"
    vocabulary.write_text("".join(f"<urn:topic:{i}>\t{topic}\n" for i, topic in enumerate(topics)), encoding="utf-8")
    registry.get_vocab("topics").load_vocabulary(VocabFileTSV(str(vocabulary), language))

    corpus = DocumentList([Document(text, SubjectSet(ids)) for text, ids in zip(texts, y.tolil().rows, strict=True)])
    projects = {}
    for position, name in enumerate(SOURCES):
        project = registry.get_project(name)
        try:
            with zeroed_memory() if name == "fasttext" else contextlib.nullcontext():
                project.train(corpus, jobs=1)
            projects[position] = project
        except (OperationFailedException, ValueError):
            if name != "mllm":  # which has nothing to learn where the topics' names are codes
                raise

    def suggest(texts: list[str]) -> np.ndarray:
        documents = list(map(Document, texts))
        scores = np.zeros((len(texts), len(topics), len(SOURCES)), np.float32)
        for position, project in projects.items():
            scores[:, :, position] = project.suggest(documents).array.toarray()
        return scores

    return suggest
