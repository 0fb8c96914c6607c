from django.core.files.uploadedfile import SimpleUploadedFile
from django.urls import reverse

from apps.jobs import running
from apps.jobs.models import Job
from apps.review.data import importing
from apps.review.models import Post
from tests.apps.formats.workbooks import workbook


def test_the_set_up_page_settles_the_sheet_and_the_order_of_a_date(cast, project):
    rows = ["account", "text", "created_at"], ["ada", "Hello", "01/02/2024"]
    content = workbook(*rows, change=lambda book, _: book.add_worksheet().write(0, 0, "Notes"))

    def upload(**options):
        form = {"posts": SimpleUploadedFile("posts.xlsx", content), **options}
        cast.client(cast.manager).post(reverse("setup-data", args=[project.slug]), form)
        running.run(Job.objects.latest("pk").pk, {importing.JOB: importing.run_import})
        return Job.objects.latest("pk")

    assert "--sheet" in upload().message
    assert "--date-order" in upload(sheet="1").details[0]
    assert upload(sheet="Data", date_order="dmy").arguments["sheet"] is None
    assert Post.objects.get().created_at.month == 2
