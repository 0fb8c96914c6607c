import random


def quiet(done, total, message):
    pass


def planted(sizes, *, seed=0):
    """Texts and their topics. A post has five words of its topic's twelve, and two that all topics share."""
    chance = random.Random(seed)
    truth = [topic for topic, size in enumerate(sizes) for _ in range(size)]
    chance.shuffle(truth)
    texts = [
        " ".join(
            [f"topic{topic}word{word}" for word in chance.sample(range(12), 5)]
            + [f"shared{word}" for word in chance.sample(range(20), 2)]
        )
        for topic in truth
    ]
    return texts, truth
