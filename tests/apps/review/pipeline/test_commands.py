import json

import pytest
from django.core.management import CommandError, call_command

from apps.audit.models import Event
from apps.jobs.models import Job
from apps.review.models import Account, Follow, Post
from workers.nlp.accounts.evaluation import ROWS


@pytest.fixture
def review(capsys, community):
    def review(action, *arguments):
        call_command("review", action, community.project.slug, *map(str, arguments))
        out, err = capsys.readouterr()
        assert "seed-" not in out + err
        return out

    return review


@pytest.mark.once
def test_the_commands_go_from_files_to_proposals_and_name_nobody_on_a_list(community, review, tmp_path):
    community.lists()
    community.account("stranger", stances=["against"] * 4, follows=["column"])
    posts = Post.objects.values_list("key", "account__key", "text")
    files = {
        "posts": [json.dumps({"id": key, "account": account, "text": text}) for key, account, text in posts],
        "follows": ["account,follows", *map(",".join, Follow.objects.values_list("account__key", "target"))],
    }
    arguments = ["--posts", tmp_path / "posts", "--follows", tmp_path / "follows"]
    for group in ("listed", "comparison", "control"):
        files[group] = Account.objects.filter(group=group).values_list("key", flat=True)
        arguments += ["--list", group, tmp_path / group]
    for name, lines in files.items():
        (tmp_path / name).write_text("\n".join(lines))
    Account.objects.all().delete()

    review("import", *arguments)
    topics = json.loads(review("topics", "--topics", 2, "--json"))["topics"]
    topic = next(topic["id"] for topic in topics if "garden" in topic["words"])
    printed = review("fit", "--topic", topic, "--base", community.base, "--set", "epochs=3", "--set", "folds=2")
    assert all(part in printed for part in (*ROWS, "McNemar", "comparison at 0.50", "control    at 0.90"))
    printed = review("propose")
    assert "proposed 1 " in printed and "       12        1  Scores below 0.90" in printed

    report = json.loads(review("report", "--json"))
    assert (report["proposals"], report["decisions"]) == (1, 0)
    assert (report["funnel"]["accounts"], report["funnel"]["proposed"], report["model"]["topics"]) == (13, 1, [topic])
    assert [point["threshold"] for point in report["evaluation"]["curve"]][-3:] == [0.9, 0.95, 0.99]
    assert "figures are rough" in review("report")
    assert "stranger" not in review("export")
    assert "seed-" not in str([*Event.objects.values(), *Job.objects.values()])


def test_bad_input_is_refused_before_anything_is_imported(review, tmp_path):
    (tmp_path / "list").write_text("someone")
    for arguments, message in [
        ((), "at least one file"),
        (("--list", "friends", tmp_path / "list"), "no list “friends”"),
        (("--list", "listed", tmp_path / "list", "--list", "control", tmp_path / "missing"), "cannot be used"),
    ]:
        with pytest.raises(CommandError, match=message):
            review("import", *arguments)
    assert not Job.objects.exists()


def test_queued_work_is_left_to_a_worker(community, review):
    community.lists()
    assert json.loads(review("topics", "--queue", "--json")) == {"job": Job.objects.get(state="queued").pk}
