"""Ready-made mappings for the tables that other tools export."""

from apps.formats.columns import ANNOTATOR, PREDICTION, PREDICTION_DETAILS, STATUS
from apps.formats.mapping.assigning import KnownExport
from apps.formats.mapping.choices import RESERVED, Role


def _ignored(names: str) -> dict[str, str]:
    return dict.fromkeys(names.split(), Role.IGNORED)


OUR_OWN = KnownExport(
    "Doubleread’s own table",
    ("final_source", "set_apart"),
    {
        **dict.fromkeys((*STATUS, *PREDICTION, *PREDICTION_DETAILS), RESERVED),
        **{f"{name}:*": RESERVED for name in (*PREDICTION, *PREDICTION_DETAILS)},
        # Soft labels follow from the readings, and so are not read.
        **dict.fromkeys(("parts", "votes", "votes:*", "share:*", "posterior:*"), RESERVED),
        **dict.fromkeys(("final", "final_labels", "final_spans"), Role.FINAL),
        f"{ANNOTATOR}*": Role.OWN_ANSWER,
    },
    {"missing": (), "void": ()},
)
MTURK = KnownExport(
    "an MTurk batch",
    ("HITId", "WorkerId"),
    {"id": Role.ID, "HITId": Role.ID, "Input.text": Role.TEXT}
    | {"WorkerId": Role.ANNOTATOR, "WorkTimeInSeconds": Role.SECONDS}
    | _ignored(
        "HITTypeId Title Description Keywords Reward MaxAssignments NumberOfSimilarHITs Expiration CreationTime "
        "AcceptTime SubmitTime AutoApprovalTime ApprovalTime RejectionTime *InSeconds "
        "AssignmentId AssignmentStatus Requester* *ApprovalRate Approve Reject"
    ),
    {"void": ("AssignmentStatus=Rejected", "Reject=*")},  # the requester fills in Reject, to upload the file again
    answers="Answer.*",
)
QUALTRICS = KnownExport(
    "a Qualtrics survey",
    ("StartDate", "ResponseId"),
    # Metadata is shown to annotators and exported, and these columns say who the respondent is.
    {"id": Role.ID, "ResponseId": Role.ID}
    | _ignored("IPAddress Recipient* ExternalReference ExternalDataReference Location*itude"),
    {"void": tuple(f"Status={each}" for each in ("Survey Preview", "Survey Test", "Spam", "1", "2", "8"))},
)
LABEL_STUDIO = KnownExport(
    "Label Studio’s table",
    ("annotation_id", "annotator", "lead_time"),
    {"created_at": Role.TIME, "lead_time": Role.SECONDS} | _ignored("annotation_id updated_at agreement"),
    {"missing": (), "label_separator": "", "empty_is_answer": True},
    answers="*",
)
DOCCANO = KnownExport("doccano’s table", ("id", "text", "label", "Comments"), {}, {"label_separator": "#"})
REDDIT = KnownExport(
    "Reddit’s comments",
    ("body", "subreddit", "author"),
    {"body": Role.TEXT},
    {"void": ("body=[removed]", "body=[deleted]")},
    lacks=["text"],
)
KNOWN_EXPORTS = (OUR_OWN, MTURK, QUALTRICS, LABEL_STUDIO, DOCCANO, REDDIT)
