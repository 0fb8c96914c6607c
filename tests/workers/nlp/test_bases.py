import json
import shutil

import pytest

from workers.nlp.bases import KEPT_IN_MEMORY, Head, load_base
from workers.nlp.contract import ModelError


@pytest.fixture
def folder(tiny_masked_lm, tmp_path):
    return shutil.copytree(tiny_masked_lm, tmp_path / "model")


def edit(path, **changes):
    path.write_text(json.dumps(json.loads(path.read_text()) | changes))


def test_a_model_loads_quietly_and_once(folder, capfd):
    assert load_base(str(folder), Head.MASKED_LM) is load_base(str(folder), Head.MASKED_LM)
    assert capfd.readouterr() == ("", "")


def test_only_the_latest_models_stay_in_memory(folder, tmp_path):
    first = load_base(str(folder), Head.MASKED_LM)
    for number in range(KEPT_IN_MEMORY):
        load_base(str(shutil.copytree(folder, tmp_path / str(number))), Head.MASKED_LM)
    assert load_base(str(folder), Head.MASKED_LM) is not first


def test_a_changed_folder_is_loaded_again(folder):
    first = load_base(str(folder), Head.MASKED_LM)
    edit(folder / "tokenizer_config.json", model_max_length=32)
    second = load_base(str(folder), Head.MASKED_LM)
    assert (first.window, second.window) == (62, 30)
    assert first.fingerprint != second.fingerprint


def test_a_model_without_the_head_is_refused_rather_than_given_a_random_one(tiny_masked_lm, tiny_ner):
    with pytest.raises(ModelError, match="not trained to fill in a masked word"):
        load_base(tiny_ner, Head.MASKED_LM)
    with pytest.raises(ModelError, match="not trained to find names"):
        load_base(tiny_masked_lm, Head.TOKENS)


def test_a_text_generator_is_refused(folder):
    (folder / "config.json").write_text('{"model_type": "gpt2"}')
    with pytest.raises(ModelError, match="not trained to fill in a masked word"):
        load_base(str(folder), Head.MASKED_LM)


@pytest.mark.parametrize("file", ["config.json", "model.safetensors", "tokenizer.json"])
def test_a_damaged_file_is_a_readable_error(folder, file):
    (folder / file).write_text("{ not this")
    with pytest.raises(ModelError, match="its files are damaged"):
        load_base(str(folder), Head.MASKED_LM)


def test_code_in_a_model_folder_is_not_run(folder):
    (folder / "custom.py").write_text(f"open({str(folder / 'ran')!r}, 'w').close()")
    edit(folder / "config.json", model_type="custom", auto_map={"AutoConfig": "custom.Config"})
    with pytest.raises(ModelError, match="code of its own"):
        load_base(str(folder), Head.MASKED_LM)
    assert not (folder / "ran").exists()


def test_special_tokens_in_a_users_text_stay_text(tiny_masked_lm):
    base = load_base(tiny_masked_lm, Head.MASKED_LM)
    assert not set(base.encode("[MASK] and [SEP][CLS] [PAD] [UNK]").ids) & set(base.tokenizer.all_special_ids)


def test_truncation_saved_with_a_tokenizer_is_ignored(folder):
    truncation = {"max_length": 8, "strategy": "LongestFirst", "stride": 0, "direction": "Right"}
    edit(folder / "tokenizer.json", truncation=truncation)
    assert len(load_base(str(folder), Head.MASKED_LM).encode("the " * 500).ids) == 500
