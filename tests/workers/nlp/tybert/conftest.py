import pytest
import torch

from tests.workers.nlp.tybert.corpus import finals
from workers.nlp.contract import Training, VersionSpec
from workers.nlp.tybert import tagger


@pytest.fixture(scope="package", autouse=True)
def one_thread():
    """Threads only get in each other's way on models this small."""
    threads = torch.get_num_threads()
    torch.set_num_threads(1)
    yield
    torch.set_num_threads(threads)


@pytest.fixture(scope="package")
def train(tmp_path_factory):
    def run(module, base, finals=(), *, texts=(), labels=(), progress=lambda *step: None, **settings):
        folder = tmp_path_factory.mktemp("version")
        version = VersionSpec(str(base), {"epochs": None, "batch_size": None, "learning_rate": None} | settings, folder)
        return version, module.train(Training(version, 0, labels, finals, folder, progress, texts))

    return run


@pytest.fixture(scope="package")
def fine_tuned(train, encoder):
    return train(tagger, encoder, finals(200), learning_rate=0.003)


@pytest.fixture(scope="package")
def frozen(train, tiny_ner):
    return train(tagger, tiny_ner, texts=[final.text for final in finals(50)], labels=["Person", "location"])
