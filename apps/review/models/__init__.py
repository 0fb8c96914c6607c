from apps.review.models.accounts import Account, Erasure, Follow, Group, Post, SampledPost
from apps.review.models.cases import Appeal, Case, Decision, Outcome, Proposal, Rule
from apps.review.models.pipeline import AccountModel, Setup, TopicModel

__all__ = [
    "Account",
    "AccountModel",
    "Appeal",
    "Case",
    "Decision",
    "Erasure",
    "Follow",
    "Group",
    "Outcome",
    "Post",
    "Proposal",
    "Rule",
    "SampledPost",
    "Setup",
    "TopicModel",
]
