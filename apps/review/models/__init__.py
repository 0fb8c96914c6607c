from apps.review.models.accounts import Account, Follow, Followed, FormerPost, Group, ListEntry, Post, SampledPost
from apps.review.models.cases import Appeal, Case, Decision, Outcome, Proposal, Rule, Severity
from apps.review.models.context import AccountProfile, PostContext
from apps.review.models.engaging import Engagement, LogEntry, Reply, Rewording
from apps.review.models.erasures import ErasedMeasure, Erasure, ErasureRequest
from apps.review.models.follow_through import Applied, DailyMail, Source, StateReading, Told
from apps.review.models.marks import LessonResult, Mark, Recusal
from apps.review.models.measures import Discussion, Interim, Measure, Remark
from apps.review.models.pipeline import AccountModel, Funnel, PostsUpload, Setup, TopicModel
from apps.review.models.reports import AccountOnServer, Connection, Opening, PostOnServer, Report
