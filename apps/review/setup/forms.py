from django import forms

from apps.taggers.catalogue import BERT


class FileForm(forms.Form):
    kind = forms.ChoiceField(
        label="The file holds",
        widget=forms.RadioSelect,
        initial="posts",
        choices=[
            ("posts", "Posts"),
            ("follows", "Follows"),
            ("listed", "The listed accounts: known for the rhetoric"),
            ("comparison", "The comparison list: trans-friendly accounts"),
            ("control", "The control list: ordinary accounts"),
        ],
    )
    file = forms.FileField(
        help_text="JSON Lines, CSV, xlsx, one account per line, or saved replies from Mastodon, Bluesky or X."
    )
    owner = forms.CharField(
        label="Whose follows", required=False, max_length=300, help_text="Only for Mastodon, whose reply does not say."
    )


class ReadingForm(forms.Form):
    """What settles a file that is ambiguous. Refusals name these by their flags."""

    date_order = forms.ChoiceField(
        label="01/02/2024 means (--date-order)",
        required=False,
        choices=[("", "Tell from the file's other dates"), ("dmy", "1 February (dmy)"), ("mdy", "January 2 (mdy)")],
    )
    sheet = forms.CharField(
        label="Sheet (--sheet)", required=False, max_length=100, help_text="Its name or number, if several hold data."
    )
    encoding = forms.CharField(
        label="Encoding (--encoding)",
        required=False,
        max_length=40,
        help_text="Such as cp1250. UTF-8, UTF-16 and Windows-1252 are recognised.",
    )


class KeepingForm(forms.Form):
    language = forms.RegexField(
        r"^[a-z]{2,3}$", help_text="Such as en. Later posts in other languages are set aside.", max_length=3
    )
    retention_days = forms.IntegerField(
        label="Keep posts for (days)",
        min_value=1,
        max_value=3650,
        help_text="From their import, unless their account has an open case or a standing decision.",
    )


class TopicsForm(forms.Form):
    topics = forms.IntegerField(
        label="Number of topics",
        required=False,
        min_value=2,
        max_value=200,
        help_text="Leave empty to try 5 to 80 and keep the most coherent.",
    )


class FitForm(forms.Form):
    topic = forms.IntegerField(min_value=0, error_messages={"required": "Pick a topic first."})
    base = forms.CharField(
        label="Base model",
        initial=BERT,
        max_length=255,
        help_text="The paper's. Without a GPU, sentence-transformers/all-MiniLM-L6-v2 is several times quicker.",
    )


class BaseRateForm(forms.Form):
    base_rate = forms.FloatField(
        label="Of 100 accounts in your community, how many do you think use this rhetoric?",
        min_value=0.001,
        max_value=99,
    )


class ThresholdForm(forms.Form):
    threshold = forms.FloatField(min_value=0.01, max_value=0.999)


class SampleForm(forms.Form):
    count = forms.IntegerField(
        label="Number of posts", initial=300, min_value=3, max_value=100_000, help_text="The paper labelled 580."
    )
