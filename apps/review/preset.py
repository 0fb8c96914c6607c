"""What the rest of Doubleread needs to know about a review project."""

from apps.projects.presets import Preset

TASK = "review"
PRESET = Preset(
    title="Account review",
    about="A queue of accounts that a model proposes for TERF rhetoric, with evidence. Only a moderator decides.",
    is_harmful=True,
    is_always_harmful=True,
    errors_may_quote=False,  # erasing an account could not reach a post that a job's message quotes
    roles=("moderator",),
    creator_roles=("moderator",),  # or they could not open the first cases
    home_routes={"manager": "setup-data", "moderator": "review-queue"},
    posts_when_archived=(
        "cases-closed",
        "case-posts",
        "decisions-export",
        "account-erase",
        "case-erase",
        "erased-measures",
        "follow",
        "case-statement",
    ),
    exposure_events=(
        "case.decided",
        "case.passed",
        "reports.dismissed",
        "engagement.heard",
        "opinion.given",
        "opinion.passed",
    ),
    why_no_items="It is a review project, with accounts and rules. Import posts, follows and lists on its set-up "
    "pages or with “doubleread review import”. Only its standing mutes and blocks, and their removals, can be "
    "exported: see “doubleread review export”.",
    next_step="Set it up",
    guidelines_advice="Moderators agree more when each rule has a few examples of what does and does not break it.",
    archive_effect="Nobody can decide a case, record an appeal, import or change a setting until a manager brings it "
    "back. Decisions still lapse, posts still expire, and accounts can still be erased.",
    also_deleted="Its accounts, posts, lists, models and decisions.",
)
